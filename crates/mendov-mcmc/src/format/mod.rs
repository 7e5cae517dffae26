//! Reading saved draws: the logs of samplers, CODA's files and plain tables.
//!
//! A sampler may still be writing its log. So there a broken row, and a last row without a line end, are
//! left out with a warning, as is a column of words. A plain table is held to more: a column of words is
//! refused until an option names it, and a last row without a line end is kept if it is whole.
//!
//! ```
//! use mendov_io::Input;
//! use mendov_mcmc::format::{Contents, Selection, read};
//!
//! let input = Input::from_bytes("run.p", "Gen\tLnL\n0\t-9\n500\t-7\n")?;
//! let Contents::Log(log) = read(input, &Selection::default())? else { panic!() };
//! assert_eq!((log.program.unwrap().name, &log.chains[0][..]), ("MrBayes", &[-9.0, -7.0][..]));
//! # Ok::<(), mendov_io::Error>(())
//! ```

pub mod coda;
mod counter;
mod layout;
mod log;
mod program;
mod rows;
mod selection;
mod stan;

use layout::Layout;
pub use log::Log;
use mendov_io::table::Reader;
use mendov_io::{Format, Input, Result};
pub use program::Program;
pub use selection::Selection;

/// What one file holds.
#[derive(Clone, Debug)]
pub enum Contents {
    /// Draws under their names.
    Log(Log),
    /// Draws whose names are in an index.
    CodaChain(coda::Chain),
    /// The names for such draws.
    CodaIndex(coda::Index),
}

impl Contents {
    /// The index, if it is one.
    pub fn as_index(&self) -> Option<&coda::Index> {
        if let Self::CodaIndex(index) = self { Some(index) } else { None }
    }
}

/// Reads a file of any of these kinds.
pub fn read(mut input: Input, selection: &Selection) -> Result<Contents> {
    // Draws of whole numbers can have the shape of BED.
    input.check_format(&[Format::Bed], "a table of draws")?;
    let head = String::from_utf8_lossy(input.peek()?).into_owned();
    let mut table = Reader::open(input)?;
    if coda::Index::is_next(&table) {
        return coda::Index::read(table).map(Contents::CodaIndex);
    }
    let header = layout::find_header(&mut table)?;
    let is_declared = selection.columns.id.is_some() || selection.columns.time.is_some();
    if header.names.is_empty() && !is_declared && coda::Chain::is_next(&table) {
        return coda::Chain::read(table, &selection.columns.missing).map(Contents::CodaChain);
    }
    let layout = Layout::new(&mut table, header, &head, selection)?;
    rows::read(table, &layout, &selection.columns.missing).map(Contents::Log)
}
