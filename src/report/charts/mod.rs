//! A result → its charts and pictures, which the pages and the standalone figures both render.

pub(super) mod compare;
pub(super) mod confusion;
pub(super) mod model;
pub(super) mod run;
pub(super) mod tune;
