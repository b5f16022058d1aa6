//! Bytes → a typed table, an array or pictures.

#[cfg(feature = "io")]
pub(crate) mod array;
#[cfg(feature = "builtin")]
pub(crate) mod builtin;
#[cfg(feature = "io")]
pub(crate) mod columnar;
#[cfg(feature = "io")]
pub(crate) mod pictures;
#[cfg(feature = "io")]
pub(crate) mod pixel_order;
#[cfg(feature = "io")]
pub(crate) mod text;
