//! Which instruction set the kernels use.

use std::sync::LazyLock;

use fearless_simd::Level;

/// An instruction set that the kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InstructionSet {
    /// No explicit SIMD.
    Scalar,
    /// Arm's NEON, 4 lanes.
    Neon,
    /// SSE 4.2, 4 lanes.
    Sse4,
    /// AVX2 with FMA, 8 lanes.
    Avx2,
    /// AVX-512, 16 lanes.
    Avx512,
}

/// `HOGLET_SIMD` names no instruction set.
#[derive(Clone, Debug, thiserror::Error)]
#[error("HOGLET_SIMD is `{0}`; it must be avx512, avx2, sse4, neon or scalar")]
pub struct UnknownInstructionSet(String);

impl InstructionSet {
    const NAMES: [(Self, &str); 5] = [
        (Self::Scalar, "scalar"),
        (Self::Neon, "neon"),
        (Self::Sse4, "sse4"),
        (Self::Avx2, "avx2"),
        (Self::Avx512, "avx512"),
    ];

    /// The sets that this processor has, from the slowest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::NAMES.into_iter().map(|(set, _)| set).filter(|set| set.level().is_some())
    }

    /// The fastest available set that the environment variable `HOGLET_SIMD` allows.
    pub fn selected() -> Result<Self, UnknownInstructionSet> {
        let name = std::env::var("HOGLET_SIMD").unwrap_or_default();
        let cap = match Self::NAMES.iter().find(|(_, known)| name.eq_ignore_ascii_case(known)) {
            Some(&(cap, _)) => cap,
            None if name.is_empty() => Self::Avx512,
            None => return Err(UnknownInstructionSet(name)),
        };
        Ok(Self::available().filter(|&set| set <= cap).max().unwrap_or(Self::Scalar))
    }

    pub(crate) fn level(self) -> Option<Level> {
        match self {
            Self::Scalar => Some(Level::fallback()),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Level::Neon),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse4 => Level::new().as_sse4_2().map(Level::Sse4_2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            _ => None,
        }
    }
}

/// The level to dispatch on.
pub(crate) fn get_level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        InstructionSet::selected().ok().and_then(InstructionSet::level).unwrap_or_else(Level::new)
    });
    *LEVEL
}

/// Asks the processor to start loading `values`, which are about to be read.
#[inline(always)]
pub(crate) fn prefetch_slice<T>(values: &[T]) {
    const CACHE_LINE: usize = 64;
    for index in (0..values.len()).step_by(CACHE_LINE / size_of::<T>()) {
        prefetch_index::prefetch_index(values, index);
    }
}
