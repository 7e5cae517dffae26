//! What a user declares about files of draws.

use mendov_io::table::Columns;
use mendov_io::{Error, Result, excerpt};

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

    /// Refuses a name that matches none of the `parameters` that were read, or of the files' `headings`.
    pub fn check(&self, parameters: &[String], headings: &[String]) -> Result<()> {
        let absent = |wanted: &[String], names: &[String]| {
            let absent = wanted.iter().find(|wanted| !names.iter().any(|name| stands_for(wanted, name)));
            absent.map(|name| excerpt(name.as_bytes()))
        };
        if let Some(name) = absent(&self.columns.data, parameters) {
            return Err(Error::new(format_args!("no parameter is named '{name}'")));
        }
        match absent(&self.exclude, headings) {
            Some(name) => Err(Error::new(format_args!("there is no column '{name}' to exclude"))),
            None => Ok(()),
        }
    }
}
