//! Drawing primitives, shared by the pages, the standalone figures and the animation.

pub(super) mod chart;
pub(super) mod glyph;
pub(super) mod picture;
pub(super) mod scale;
pub(super) mod svg;
