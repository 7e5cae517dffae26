//! The error that users see.

use std::{fmt, io};

/// A result with a located [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad data, bad options or failed I/O: where it was, what was found and what to do. The errors of
/// every other crate convert to this.
///
/// A message writes the name of an option between backticks, and each front end
/// [spells](spell_options) it in its own way.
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
    option: Option<&'static str>,
    cause: Option<Box<dyn std::error::Error + Send + Sync>>,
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

    /// A value that the option of this name cannot take.
    pub fn of_option(name: &'static str, message: impl fmt::Display) -> Self {
        let mut error = Self::usage(message);
        error.0.option = Some(name);
        error
    }

    /// Another crate's error, which [`Error::cause`] gives back.
    pub fn wrap(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        let mut error = Self::new(&cause);
        error.0.cause = Some(Box::new(cause));
        error
    }

    /// The error that was wrapped, if it is a `T`.
    pub fn cause<T: std::error::Error + 'static>(&self) -> Option<&T> {
        self.0.cause.as_ref()?.downcast_ref()
    }

    /// The option at fault, if it is one alone.
    pub fn option(&self) -> Option<&'static str> {
        self.0.option
    }

    /// Whether the request is wrong whatever the data.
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
        let Details { message, file, line, record, option, .. } = &*self.0;
        let line = line.map(|line| format!("line {line}"));
        let record = record.as_ref().map(|id| format!("record {id}"));
        let option = option.map(|name| format!("`{name}`"));
        let place: Vec<_> = [option, file.clone(), line, record].into_iter().flatten().collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

/// Rewrites the options that a message names. `spell` gives None for a word that is no option.
///
/// ```
/// let flag = |name: &str| (name == "seed").then(|| format!("--{name}"));
/// assert_eq!(mendov_io::spell_options("give `seed`, or run `ls`", flag), "give --seed, or run `ls`");
/// ```
pub fn spell_options(message: &str, spell: impl Fn(&str) -> Option<String>) -> String {
    let (mut spelt, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once('`') {
        // Between quotes stands a user's own text.
        let option = after
            .split_once('`')
            .filter(|_| !before.ends_with('\''))
            .and_then(|(name, after)| Some((spell(name)?, after)));
        let (text, after) = option.unwrap_or_else(|| ("`".into(), after));
        spelt.extend([before, &text]);
        rest = after;
    }
    spelt + rest
}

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
