//! Telling the format of an alignment from its first lines.

use mendov_io::{Error, Format, Input, Result, excerpt};

use super::{Alignment, blocks, fasta, is_letter, nexus, phylip};
use crate::{Alphabet, Layouts};

pub(super) const MOST_LINE_BYTES: usize = 1 << 30;

/// The first words of formats that are not read, and their names.
const OTHER_FORMATS: [(&str, &str); 7] = [
    (">P1;", "PIR"),
    (">DL;", "PIR"),
    ("#MEGA", "MEGA"),
    ("PileUp", "MSF"),
    ("MSF:", "MSF"),
    ("!!AA_MULTIPLE", "MSF"),
    ("!!NA_MULTIPLE", "MSF"),
];

#[derive(Clone, Copy)]
enum Kind {
    Fasta(Layouts),
    /// Stockholm or Clustal.
    Blocks,
    Phylip,
    Nexus,
}

/// Gives each alignment of a file in turn: aligned FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or
/// Nexus. Bare rows, one a line, are accepted too and named 1, 2, ….
pub struct AlignmentReader {
    /// None at the end, and after an error.
    input: Option<Input>,
    alphabet: Option<Alphabet>,
    /// The lines of Stockholm that have been read.
    line: u64,
    /// The further alignments of a file that was read whole.
    waiting: std::vec::IntoIter<Alignment>,
}

impl AlignmentReader {
    /// The signatures that an alignment may have.
    pub const FORMATS: [Format; 4] = [Format::Fasta, Format::Stockholm, Format::Clustal, Format::Nexus];

    /// Tells the format from the first lines, and DNA from protein unless an alphabet is given.
    pub fn new(input: Input, alphabet: Option<&Alphabet>) -> Self {
        Self { input: Some(input), alphabet: alphabet.cloned(), line: 0, waiting: Vec::new().into_iter() }
    }

    fn read(&mut self, mut input: Input) -> Result<Option<Alignment>> {
        let alphabet = self.alphabet.as_ref();
        let kind = if self.line > 0 { Kind::Blocks } else { kind_of(&mut input)? };
        let text = |input: Input| input.read_text(2 * Alignment::MOST_CELLS as u64);
        let all = match kind {
            Kind::Fasta(layouts) => vec![fasta::read(input, layouts, alphabet)?],
            Kind::Phylip => phylip::parse(&text(input)?, alphabet)?,
            Kind::Nexus => nexus::parse(&text(input)?, alphabet)?,
            Kind::Blocks => {
                let alignment = blocks::read(&mut input, &mut self.line, alphabet)?;
                self.input = alignment.is_some().then_some(input);
                return Ok(alignment);
            }
        };
        self.waiting = all.into_iter();
        Ok(self.waiting.next())
    }
}

impl Iterator for AlignmentReader {
    type Item = Result<Alignment>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(input) = self.input.take() else { return self.waiting.next().map(Ok) };
        let name = input.name().to_owned();
        self.read(input).map_err(|e| e.in_file(name)).transpose()
    }
}

fn kind_of(input: &mut Input) -> Result<Kind> {
    // The zero byte with which MMseqs2 ends A3M does not make it binary.
    if !matches!(input.peek()?, [b'>' | b'#', .., 0] | [b'>' | b'#', .., 0, b'\n']) {
        let needed = "an alignment: FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or Nexus";
        input.check_format(&AlignmentReader::FORMATS, needed)?;
    }
    let head = input.peek()?;
    let lines = head[..head.len().min(4096)].split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let lines: Vec<&[u8]> = lines.filter(|line| !line.is_empty()).collect();
    let Some(first) = lines.first() else { return Ok(Kind::Fasta(Layouts::Any)) };
    if let Some((_, name)) = OTHER_FORMATS.iter().find(|(start, _)| starts_with(first, start)) {
        return Err(Error::new(format_args!(
            "this alignment is in {name} format; convert it with EMBOSS: seqret IN OUT -osformat fasta"
        )));
    }
    let above_records = || lines.iter().take_while(|line| !line.starts_with(b">"));
    if above_records().any(|line| starts_with(line, "#NEXUS")) {
        Ok(Kind::Nexus)
    } else if above_records().any(|line| blocks::is_stockholm_header(line)) {
        Ok(Kind::Blocks)
    } else if lines.iter().any(|line| line.starts_with(b">")) {
        Ok(Kind::Fasta(Layouts::Named))
    } else if lines.iter().any(|line| phylip::dimensions(&String::from_utf8_lossy(line)).is_some()) {
        Ok(Kind::Phylip)
    } else if lines.iter().any(|line| blocks::is_clustal_header(line)) {
        Ok(Kind::Blocks)
    } else if lines.iter().all(|line| line.iter().all(|&byte| is_letter(byte))) {
        Ok(Kind::Fasta(Layouts::Any))
    } else {
        Err(Error::new(format_args!(
            "it starts with '{}', but an alignment starts with '>', '# STOCKHOLM', 'CLUSTAL', '#NEXUS' or \
             PHYLIP's two numbers",
            excerpt(first)
        )))
    }
}

/// In any letter case.
pub(super) fn starts_with(text: &[u8], start: &str) -> bool {
    text.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start.as_bytes()))
}

/// Each line with its number, whether it ends with LF, CRLF or CR.
pub(super) fn numbered_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}
