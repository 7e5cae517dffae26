//! Islands as they are measured: the unmethylated regions of a methylome.
//!
//! ```
//! use mendov_cpg::measured::Landscape;
//! use mendov_seq::methylation::Site;
//!
//! let site = |i: u32| Site { position: 30 * i, methylated: if (500..560).contains(&i) { 0 } else { 9 }, reads: 10 };
//! let sites: Vec<Site> = (0..1000).map(site).collect();
//! let found = Landscape::fit(&[&sites])?.segment(&[&sites])?;
//! assert_eq!(found[0].islands[0].sites, 500..560);
//! # Ok::<(), mendov_hmm::Error>(())
//! ```

mod counts;
mod depleted;
mod landscape;
mod regions;

pub use landscape::{Landscape, Level};
pub use regions::{Region, Segments};
