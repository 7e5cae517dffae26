//! The instruction sets that kernels are compiled for.

use std::{fmt, str::FromStr, sync::OnceLock};

use fearless_simd::{Level, Simd, SimdBase};

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    /// AVX-512 as on Ice Lake and Zen 4, or later.
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    /// AVX2 with fused multiply-add.
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    /// The x86-64 baseline. It cannot fuse a multiply-add, so last digits may differ.
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    /// The 64-bit Arm baseline.
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    /// No vectors.
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    Scalar(fearless_simd::Fallback),
}

static CURRENT: OnceLock<Isa> = OnceLock::new();

impl Isa {
    /// Every usable instruction set, widest first.
    pub fn available() -> Vec<Self> {
        let level = Level::new();
        let found = [
            #[cfg(target_arch = "x86_64")]
            level.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            level.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            level.as_sse2().map(Self::Sse2),
            #[cfg(target_arch = "aarch64")]
            level.as_neon().map(Self::Neon),
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            Some(Self::Scalar(fearless_simd::Fallback::new())),
        ];
        found.into_iter().flatten().collect()
    }

    /// The set this process uses: the widest, unless [`Isa::make_current`] came first.
    pub fn current() -> Self {
        *CURRENT.get_or_init(|| Self::available()[0])
    }

    /// Uses this set for the whole process. It has no effect once a kernel has run.
    pub fn make_current(self) {
        CURRENT.get_or_init(|| self);
    }

    /// The lower-case name that [`str::parse`] accepts.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Sse2(_) => "sse2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            Self::Scalar(_) => "scalar",
        }
    }
}

/// How many vectors of eight `f64` the registers hold.
#[inline(always)]
pub fn vector_registers<S: Simd>(_: S) -> usize {
    match <S::f64s as SimdBase<S>>::LEN {
        8 => 32,
        2 if cfg!(target_arch = "x86_64") => 4,
        _ => 8,
    }
}

/// A name that is no instruction set of this processor.
#[derive(Debug)]
pub struct UnknownIsa;

impl fmt::Display for UnknownIsa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Isa::available().into_iter().map(Isa::name).collect();
        write!(f, "this processor offers {}", names.join(", "))
    }
}

impl std::error::Error for UnknownIsa {}

impl FromStr for Isa {
    type Err = UnknownIsa;

    fn from_str(name: &str) -> Result<Self, UnknownIsa> {
        let mut sets = Self::available().into_iter();
        sets.find(|isa| isa.name().eq_ignore_ascii_case(name)).ok_or(UnknownIsa)
    }
}

/// Evaluates an expression with `simd` bound to the token of an [`Isa`] and its features enabled.
///
/// The features reach only code that is inlined into the expression, where they also serve the
/// compiler's own vectorising.
///
/// ```
/// use mendov_runtime::{Isa, dispatch, fearless_simd::{f64x8, prelude::*}};
///
/// let sum = dispatch!(Isa::current(), simd => f64x8::splat(simd, 0.5).reduce_sum());
/// assert_eq!(sum, 4.0);
/// ```
#[macro_export]
macro_rules! dispatch {
    ($isa:expr, $simd:ident => $body:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::Isa::Avx512($simd) => $crate::dispatch!(@enable $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::Isa::Avx2($simd) => $crate::dispatch!(@enable $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::Isa::Sse2($simd) => $crate::dispatch!(@enable $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::Isa::Neon($simd) => $crate::dispatch!(@enable $simd, $body),
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            $crate::Isa::Scalar($simd) => $crate::dispatch!(@enable $simd, $body),
        }
    };
    (@enable $simd:ident, $body:expr) => {
        $crate::fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}
