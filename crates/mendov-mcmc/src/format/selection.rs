//! What a user declares about files of draws.

use mendov_io::table::Columns;
use mendov_io::{Error, Result, excerpt};

use super::Log;

/// Which columns to read. A name also stands for its parts, such as `theta.1`, `theta[1]` or `theta:1`.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The parameters, the chain's label, the order of the draws, and the code for no value.
    pub columns: Columns,
    /// Left out in any case.
    pub exclude: Vec<String>,
}

fn stands_for(wanted: &str, name: &str) -> bool {
    name.strip_prefix(wanted)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '(', '{', ':']))
}

impl Selection {
    pub(super) fn excludes(&self, name: &str) -> bool {
        self.exclude.iter().any(|wanted| stands_for(wanted, name))
    }

    /// Whether the user named this as a parameter.
    pub(super) fn names(&self, name: &str) -> bool {
        self.columns.data.iter().any(|wanted| stands_for(wanted, name))
    }

    pub(super) fn takes(&self, name: &str) -> bool {
        (self.columns.data.is_empty() || self.names(name)) && !self.excludes(name)
    }

    /// Refuses a name that matches no parameter of the first log, or no heading of any.
    pub fn check(&self, logs: &[Log]) -> Result<()> {
        let Some(first) = logs.first() else { return Ok(()) };
        let is_parameter = |wanted: &&String| first.names.iter().any(|name| stands_for(wanted, name));
        let is_heading =
            |wanted: &&String| logs.iter().flat_map(|log| &log.headings).any(|name| stands_for(wanted, name));
        let problem = if let Some(name) = self.columns.data.iter().find(|name| !is_parameter(name)) {
            format!("no parameter is named '{}'", excerpt(name.as_bytes()))
        } else if let Some(name) = self.exclude.iter().find(|name| !is_heading(name)) {
            format!("there is no column '{}' to exclude", excerpt(name.as_bytes()))
        } else {
            return Ok(());
        };
        Err(Error::new(problem).in_file(&first.file))
    }
}
