//! Opening any input, writing files whole or not at all, and errors that say where.

mod chunks;
mod columns;
mod csv_output;
mod decompress;
mod error;
mod format;
mod input;
mod memory;
mod number;
mod output;
mod paths;
mod read_ahead;
mod replay;
mod rows;
pub mod table;

pub use chunks::{Chunks, Claim, Loader};
pub use columns::{Column, Columns, Texts, exact_cell};
pub use error::{Error, Result, excerpt};
pub use format::Format;
pub use input::{Input, Meter};
pub use memory::{MemoryFile, Piece};
pub use number::{Number, Power, parse_count, parse_number};
pub use output::{Output, discard_unfinished_outputs, on_interrupt};
pub use paths::{check_paths, format_extension, is_file_name};
pub use replay::Replayable;
pub use rows::{Field, Integer, Pen, Rows};
