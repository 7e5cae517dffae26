//! Tables as people type them and programs save them.
//!
//! The reader finds syntax: separators, quotes, titles, comments, the header, margins and footers. It
//! never decides what a column means. That is declared in [`Columns`], or fixed by a named format.
//!
//! ```
//! use mendov_io::Input;
//! use mendov_io::table::{Reader, Role};
//!
//! let text = "Results;;\r\n;;\r\nname;share;\r\n\"a;b\";0,25;\r\n";
//! let mut table = Reader::open(Input::from_bytes("a.csv", text)?)?;
//! let header = table.find_header(|row| Role::header_if(row.position("Share").is_some()))?.unwrap();
//! let row = table.next_row()?.unwrap();
//! assert_eq!((row.cell(0), row.number(header.column("share")?)?, row.line), ("a;b", 0.25, 4));
//! # Ok::<(), mendov_io::Error>(())
//! ```

mod dialect;
mod header;
mod lines;
mod meaning;
mod reader;
mod row;
mod summary;
mod time;

pub use dialect::Frame;
pub use header::{Header, Role};
pub use meaning::{Columns, Missing, as_code, is_among};
pub use reader::Reader;
pub use row::Row;
pub use summary::{is_summary, is_total};
pub use time::{TimeError, times};
