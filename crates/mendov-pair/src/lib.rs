//! Pairs of sequences: log-odds scores, best alignments with affine gaps, and E-values.
//!
//! Sequences are codes of the matrix's alphabet, which [`Matrix::encode`] makes from letters.
//!
//! ```
//! use mendov_pair::{Aligner, Gaps, Matrix, Mode};
//!
//! let matrix = Matrix::named("BLOSUM50")?;
//! let (query, target) = (matrix.encode("HEAGAWGHEE")?, matrix.encode("PAWHEAE")?);
//! let aligner = Aligner::new(matrix, Gaps { open: 8.0, extend: 8.0 }, Mode::Local)?;
//! let best = aligner.align(&query, &target)?;
//! assert_eq!(best.score, 28.0);
//! assert_eq!(best.rows(b"HEAGAWGHEE", b"PAWHEAE"), ["AWGHE", "AW-HE"]);
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod aligner;
mod matrix;
mod pairing;
mod scoring;
mod search;
mod significance;
mod sweep;

pub use aligner::{Aligner, Mode, RowScore};
pub use matrix::{Matrix, Mutation, Rounding, Substitutions};
pub use pairing::{Pairing, Step};
pub use scoring::Gaps;
pub use search::{Hit, Search};
pub use significance::{EValues, Judge, Tail, Ungapped};
