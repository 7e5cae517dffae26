//! Files of methylation counts.

use std::collections::HashSet;

use mendov_io::{Error, Meter, Origin, Result};
use mendov_seq::methylation::Methylome;

use crate::options::Options;

/// The replicates of one methylome.
#[derive(Clone, Debug, Options)]
pub struct CountFiles {
    /// bedMethyl, Bismark coverage or cytosine report, MethylDackel bedGraph, or dnmtools counts; several
    /// files are pooled as replicates
    #[option(positional, value = "COUNTS")]
    pub counts: Vec<Origin>,
    /// Shows how far the run has come.
    #[option(hidden)]
    pub meter: Meter,
}

impl CountFiles {
    /// Reads and pools them.
    pub fn read(&self) -> Result<Methylome> {
        if self.counts.is_empty() {
            return Err(Error::usage("no counts were given; name a file, or - for standard input"));
        }
        let mut seen = HashSet::new();
        let mut paths = self.counts.iter().filter_map(|file| file.path()?.canonicalize().ok());
        if let Some(path) = paths.find(|path| !seen.insert(path.clone())) {
            return Err(Error::usage("this file is given twice, which would double its reads")
                .in_file(path.display()));
        }
        let mut methylome = Methylome::default();
        for file in &self.counts {
            methylome.pool(file.open_metered(&self.meter)?)?;
        }
        Ok(methylome)
    }
}
