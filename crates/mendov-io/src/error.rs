//! The error that users see.

use std::{fmt, io};

/// A result with a located [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad data or failed I/O: where it was, what was found and what to do.
///
/// ```
/// let error = mendov_io::Error::new("found 'E'").in_file("a.fa").at_line(3);
/// assert_eq!(error.to_string(), "a.fa, line 3: found 'E'");
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug, Default)]
struct Details {
    message: String,
    file: Option<String>,
    line: Option<u64>,
    record: Option<String>,
    io_kind: Option<io::ErrorKind>,
    is_usage: bool,
}

impl Error {
    /// An error with no location yet.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), ..Details::default() }))
    }

    /// A request that is wrong whatever the data.
    pub fn usage(message: impl fmt::Display) -> Self {
        let mut error = Self::new(message);
        error.0.is_usage = true;
        error
    }

    /// Whether this came from [`Error::usage`].
    pub fn is_usage(&self) -> bool {
        self.0.is_usage
    }

    /// Failed I/O while `doing` something, such as "cannot write".
    pub fn io(doing: &str, cause: &io::Error) -> Self {
        let mut error = Self::new(format_args!("{doing}: {cause}"));
        error.0.io_kind = Some(cause.kind());
        error
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Names the line, counted from 1.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the record.
    pub fn in_record(mut self, id: &str) -> Self {
        self.0.record = Some(excerpt(id.as_bytes()));
        self
    }

    /// The operating system's reason, if this is an I/O error.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, file, line, record, .. } = &*self.0;
        let line = line.map(|line| format!("line {line}"));
        let record = record.as_ref().map(|id| format!("record {id}"));
        let place: Vec<_> = [file.clone(), line, record].into_iter().flatten().collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

/// The start of some input, short and free of control characters, for quoting in a message.
pub fn excerpt(bytes: &[u8]) -> String {
    const MOST: usize = 60;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(MOST)]);
    let mut shown = String::new();
    for c in text.chars() {
        if c.is_control() || c == '\u{feff}' || (c.is_whitespace() && c != ' ') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    if bytes.len() > MOST {
        shown.push('…');
    }
    shown
}
