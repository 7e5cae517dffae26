//! Opening any input, sinks for rows, files that appear whole or not at all, and errors that say where.

mod chunks;
mod decompress;
mod error;
mod folder;
mod format;
mod input;
mod number;
mod origin;
mod output;
mod part;
mod paths;
mod read_ahead;
mod sink;
pub mod table;
mod text_buffer;

pub use chunks::{Chunks, Claim, Loader};
pub use error::{Error, Result, excerpt, spell_options};
pub use folder::Folder;
pub use format::Format;
pub use input::{Input, Meter};
pub use mendov_derive::Row;
pub use number::{Number, Power, parse_count, parse_number};
pub use origin::{Bytes, Origin};
pub use output::{Finish, Finished, Output, discard_unfinished_outputs, on_interrupt};
pub use part::{Seekable, index_of};
pub use paths::{check_paths, format_extension, is_file_name, is_standard};
pub use sink::{Batch, Cell, Cells, Column, Dialect, Row, Sink, Table, Text, Texts, ToCell};
pub use text_buffer::{Appender, Field, Integer, LastCell, TextBuffer};
