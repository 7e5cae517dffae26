//! Chromatin states: one hidden Markov model over the marks of many cell types, in ChromHMM's files.
//!
//! [`binarize`] turns reads, peaks or tracks into a call for each mark in each bin. [`Epigenomes`] holds
//! those calls, [`learn`] fits a model to them, and a [`Segmentation`] says what its states overlap.
//!
//! ```
//! use mendov_chromatin::{Dataset, Epigenomes, MarkFile, Values, learn};
//! use mendov_io::{Bytes, Meter, Origin};
//!
//! let text = format!("liver\tchr1\nH3K4me3\tH3K27ac\n{}{}", "0\t0\n".repeat(30), "1\t1\n".repeat(10));
//! let file = MarkFile::open(Origin::Contents("example".into(), Bytes::new(text)))?;
//! let data = Epigenomes::read(std::slice::from_ref(&file), &file.marks, Values::Calls, &Meter::default())?;
//! let model = learn(&data, 2, &Default::default())?.model;
//! data.decode(&model, &mut |_, runs| Ok(assert_eq!(runs[0].end, 30)))?;
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod assembly;
pub mod binarize;
pub mod chromhmm;
mod dataset;
mod design;
mod enrich;
mod learn;
mod marks;
mod remote;
pub mod segments;
mod states;

pub use assembly::Assembly;
pub use dataset::{Dataset, Epigenomes, Extent, Outline, Run};
pub use design::{Design, Experiment};
pub use enrich::{Anchors, Annotation, Enrichment, Segmentation};
pub use learn::{Learning, learn};
pub use marks::{MarkFile, Values};
pub use remote::{Remote, Workers};
pub use states::States;

/// Some names for a message, the first few in full.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 12;
    let mut names = names.into_iter().map(|name| mendov_io::excerpt(name.as_ref().as_bytes()));
    let shown: Vec<String> = names.by_ref().take(MOST).collect();
    match names.count() {
        0 => shown.join(", "),
        others => format!("{} and {others} more", shown.join(", ")),
    }
}
