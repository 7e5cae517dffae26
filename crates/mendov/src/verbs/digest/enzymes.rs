//! The built-in enzymes.

use std::fmt;

use mendov_digest::Enzyme;
use mendov_io::{Result, Row, Sink, Text};

use crate::verbs::{Report, counted};

/// One enzyme.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct EnzymeRow {
    /// Its name.
    pub enzyme: Text,
    /// Its site, with the cut.
    pub site: Text,
}

/// The length of the list.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct Summary {
    /// The enzymes.
    pub enzymes: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.enzymes, "enzyme"))
    }
}

/// Lists them in order of name.
pub fn run(rows: &mut Sink<EnzymeRow>) -> Result<Report<Summary>> {
    rows.extend(Enzyme::built_in().map(|it| EnzymeRow { enzyme: it.name().into(), site: it.site().into() }))?;
    Ok(Report::new(Summary { enzymes: Enzyme::built_in().count() }))
}
