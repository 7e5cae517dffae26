//! Reading GFF3 and GTF, which differ only in how they write attributes.

use std::borrow::Cow;
use std::ops::Range;

use mendov_io::{Error, Format, Input, Result, excerpt, parse_count};
use percent_encoding::percent_decode_str;

use crate::Strand;

const MOST_LINE_BYTES: usize = 64 << 20;

/// The first feature is looked for within this many lines that are no comments.
const FIRST_LINES: usize = 20;

/// One line of an annotation.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature<'a> {
    /// The record it lies on.
    pub chrom: &'a str,
    /// Its type, such as `gene` or `CDS`.
    pub kind: &'a str,
    /// None for `.` and `?`.
    pub strand: Option<Strand>,
    /// Its line in the file, counted from 1.
    pub line: u64,
    start: &'a str,
    end: &'a str,
    attributes: &'a str,
}

impl<'a> Feature<'a> {
    /// 0-based and half-open. On a circular record it may run past the end.
    ///
    /// Published annotations have stray features with bad positions, so only those asked for are checked.
    pub fn range(&self) -> Result<Range<usize>> {
        let position = |cell: &str| {
            parse_count(cell).map(|count| count as usize).ok_or_else(|| {
                let found = excerpt(cell.as_bytes());
                Error::new(format_args!("found '{found}'; columns 4 and 5 need positions in whole numbers"))
            })
        };
        match (position(self.start)?, position(self.end)?) {
            (0, _) => Err(Error::new("the start is 0, but GFF counts from 1; are these BED's positions?")),
            (start, end) if start > end => {
                Err(Error::new(format_args!("the start {start} lies after the end {end}; swap them")))
            }
            (start, end) => Ok(start - 1..end),
        }
    }

    /// Whether its attributes are written as in GTF, with no `=` after the first key.
    pub fn is_gtf(&self) -> bool {
        let attributes = self.attributes.trim_start_matches([';', ' ']);
        attributes.find(['=', ' ']).is_some_and(|end| !attributes[end..].trim_start().starts_with('='))
    }

    /// The first value of an attribute: GFF3's `key=value`, with percent-escapes undone, or GTF's
    /// `key "value"`. A list such as `Parent=a,b` comes whole.
    pub fn attribute(&self, key: &str) -> Option<Cow<'a, str>> {
        let mut rest = self.attributes;
        loop {
            rest = rest.trim_start_matches([';', ' ']);
            let (name, after) = rest.split_at(rest.find(['=', ' ', ';'])?);
            let value;
            (value, rest) = split_value(after.trim_start());
            if name == key {
                return Some(value);
            }
        }
    }
}

/// The value that follows an attribute's key, and the text after it.
fn split_value(text: &str) -> (Cow<'_, str>, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        let (value, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
        return (value.into(), rest);
    }
    let (value, rest) = text.split_once(';').unwrap_or((text, ""));
    let value = value.trim();
    (value.strip_prefix('=').map(str::trim_start).map_or(value.into(), unescaped), rest)
}

fn unescaped(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// Spreadsheets and data frames put a cell between quotes if it holds any, and double those.
fn unquoted(cell: &str) -> Cow<'_, str> {
    let inside = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.map_or(cell.into(), |text| text.replace("\"\"", "\"").replace("\\\"", "\"").into())
}

/// Whether the input starts as GFF or GTF does. Nothing of it is consumed.
pub fn is_gff(input: &mut Input) -> Result<bool> {
    let head = input.peek()?;
    let text = String::from_utf8_lossy(head);
    let lines = text.split(['\n', '\r']).filter(|line| !is_remark(line));
    Ok(Format::of(head) == Some(Format::Gff)
        || lines.take(FIRST_LINES).any(|line| Columns::of(line).have_the_shape_of_gff()))
}

/// Calls `visit` with each feature; an error it returns is given the file and line.
///
/// Columns are separated by tabs, or on a line with too few of those by spaces. Comments, `track` and
/// `browser` lines, empty rows and titles above the first feature are skipped, and so are the sequences
/// after `##FASTA`.
///
/// ```
/// let text = "chr1\t.\tgene\t6\t9\t.\t-\t.\tID=g1;Name=a%3Bb\n##FASTA\n>chr1\nACGTACGTA\n";
/// let mut genes = Vec::new();
/// mendov_seq::gff::read(mendov_io::Input::from_bytes("a.gff3", text)?, |feature| {
///     Ok(genes.push((feature.attribute("Name").map(String::from), feature.range()?)))
/// })?;
/// assert_eq!(genes, [(Some("a;b".into()), 5..9)]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub fn read(mut input: Input, mut visit: impl FnMut(Feature<'_>) -> Result<()>) -> Result<()> {
    let (mut bytes, mut line) = (Vec::new(), 0);
    let (mut has_features, mut is_in_sequences) = (false, false);
    // If no feature follows it, a title was no title.
    let mut title_error = None;
    while input.read_line(&mut bytes, MOST_LINE_BYTES)? {
        line += 1;
        // Files that were joined end to end have more features after the sequences.
        is_in_sequences = bytes.starts_with(b">") || (is_in_sequences && !bytes.contains(&b'\t'));
        if is_in_sequences {
            continue;
        }
        let text = str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Cow::from);
        if is_remark(&text) {
            continue;
        }
        let locate = |error: Error| error.in_file(input.name()).at_line(line);
        let columns = Columns::of(&text);
        if !has_features && !columns.have_a_position() {
            title_error.get_or_insert_with(|| locate(columns.malformed()));
            continue;
        }
        has_features = true;
        let strand = columns.strand().map_err(locate)?;
        let Columns { start, end, attributes, .. } = columns;
        let (chrom, kind, attributes) =
            (unescaped(columns.chrom), unescaped(columns.kind), unquoted(attributes));
        visit(Feature { chrom: &chrom, kind: &kind, strand, line, start, end, attributes: &attributes })
            .map_err(locate)?;
    }
    title_error.filter(|_| !has_features).map_or(Ok(()), Err)
}

fn is_remark(line: &str) -> bool {
    // Some Windows programs end a file with Ctrl-Z, and joined files have byte-order marks inside.
    let content = line.trim_start_matches([' ', '\t', '"', '\x1a', '\u{feff}']);
    content.is_empty() || ["#", "track ", "browser "].iter().any(|start| content.starts_with(start))
}

/// The cells of a line, empty where it has too few.
struct Columns<'a> {
    text: &'a str,
    chrom: &'a str,
    kind: &'a str,
    start: &'a str,
    end: &'a str,
    strand: &'a str,
    phase: &'a str,
    attributes: &'a str,
}

impl<'a> Columns<'a> {
    fn of(line: &'a str) -> Self {
        let text = line.trim_start_matches('\u{feff}').trim();
        let is_tabbed = text.matches('\t').nth(6).is_some();
        let mut rest = text;
        let [chrom, _source, kind, start, end, _score, strand, phase] = std::array::from_fn(|_| {
            let parted =
                if is_tabbed { rest.split_once('\t') } else { rest.trim_start().split_once([' ', '\t']) };
            let cell;
            (cell, rest) = parted.unwrap_or((rest, ""));
            cell.trim().trim_matches('"')
        });
        Self { text, chrom, kind, start, end, strand, phase, attributes: rest.trim_start() }
    }

    /// Tells a first feature, even a damaged one, from a title, which would be skipped.
    fn have_a_position(&self) -> bool {
        let is_as_long_as_a_feature = !self.strand.is_empty();
        let positions = [self.start, self.end].map(parse_count).iter().flatten().count();
        positions == 2
            || (positions == 1 && is_as_long_as_a_feature)
            || Strand::of_sign(self.strand).is_some()
    }

    /// No line of BED has it, as that has a number where the type would be.
    fn have_the_shape_of_gff(&self) -> bool {
        let is_position = |cell: &str| cell == "." || parse_count(cell).is_some();
        [self.kind, self.start, self.end].map(is_position) == [false, true, true]
            && self.strand().is_ok()
            && matches!(self.phase, "0" | "1" | "2" | ".")
    }

    fn strand(&self) -> Result<Option<Strand>> {
        match self.strand {
            "+" | "-" | "." | "?" => Ok(Strand::of_sign(self.strand)),
            "" => Err(self.malformed()),
            other => {
                let found = excerpt(other.as_bytes());
                Err(Error::new(format_args!(
                    "the strand in column 7 is '{found}'; write +, - or a full stop"
                )))
            }
        }
    }

    fn malformed(&self) -> Error {
        let found = excerpt(self.text.replace('\t', " ").as_bytes());
        Error::new(format_args!("found '{found}'; a GFF line has nine columns between tabs"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_are_read_in_either_syntax() {
        let cases = [
            ("ID=1;Note=5\" long;name=a%3Bb%2C c", Some("a;b, c")),
            ("ID=1; name = 100% ;", Some("100%")),
            ("note \"x; name y\"; gene_name \"z\"; name \"a;%20b\"; name \"c\";", Some("a;%20b")),
            ("flag; name 2", Some("2")),
            ("Note=name=a;gene_name=b", None),
            (".", None),
        ];
        for (attributes, expected) in cases {
            let feature =
                Feature { chrom: "a", kind: "gene", start: "1", end: "1", strand: None, line: 1, attributes };
            assert_eq!(feature.attribute("name").as_deref(), expected, "{attributes}");
        }
    }
}
