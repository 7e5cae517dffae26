//! Telling kinds of file apart by their signatures, so that none is read as another.

use crate::{Input, Result};

/// A kind of file that announces itself in its first bytes. Plain tables and lists do not.
///
/// ```
/// use mendov_io::Format;
///
/// assert_eq!(Format::of(b"##fileformat=VCFv4.3\n"), Some(Format::Vcf));
/// assert_eq!(Format::of(b"id,state\n"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant is the format's own name")]
pub enum Format {
    Fasta,
    Fastq,
    TwoBit,
    GenBank,
    Embl,
    Stockholm,
    Clustal,
    Nexus,
    Sam,
    Bam,
    Vcf,
    Bcf,
    PlinkBed,
    Pgen,
    Bed,
    Gff,
    BigWig,
    Hmmer,
    Meme,
    Model,
    MatrixMarket,
    Workbook,
    Pdf,
    Tar,
    Gzip,
    Binary,
}

const MAGIC_NUMBERS: [(&[u8], Format); 14] = [
    (b"\x43\x27\x41\x1a", Format::TwoBit),
    (b"\x1a\x41\x27\x43", Format::TwoBit),
    (b"BAM\x01", Format::Bam),
    (b"CRAM\x03", Format::Bam),
    (b"BCF\x02", Format::Bcf),
    (b"\x6c\x1b\x00", Format::PlinkBed),
    (b"\x6c\x1b\x01", Format::PlinkBed),
    (b"\x6c\x1b", Format::Pgen),
    (b"\x26\xfc\x8f\x88", Format::BigWig),
    (b"\xeb\xf2\x89\x87", Format::BigWig),
    (b"PK\x03\x04", Format::Workbook),
    (b"\xd0\xcf\x11\xe0", Format::Workbook),
    (b"%PDF-", Format::Pdf),
    (b"\x1f\x8b", Format::Gzip),
];

/// How the first line starts, in lower case.
const FIRST_LINES: [(&str, Format); 13] = [
    ("##fileformat=vcf", Format::Vcf),
    ("##gff-version", Format::Gff),
    ("# stockholm 1", Format::Stockholm),
    ("clustal ", Format::Clustal),
    ("#nexus", Format::Nexus),
    ("@hd\tvn:", Format::Sam),
    ("@sq\tsn:", Format::Sam),
    ("hmmer3/", Format::Hmmer),
    ("hmmer2.", Format::Hmmer),
    ("meme version", Format::Meme),
    ("%%matrixmarket", Format::MatrixMarket),
    ("# a hidden markov model for mendov", Format::Model),
    ("format = ", Format::Model),
];

impl Format {
    /// The kind of file that starts with these bytes, after any compression is undone.
    pub fn of(head: &[u8]) -> Option<Self> {
        if let Some(&(_, format)) = MAGIC_NUMBERS.iter().find(|(magic, _)| head.starts_with(magic)) {
            Some(format)
        } else if head.contains(&0) {
            Some(if head.get(257..262) == Some(b"ustar") { Self::Tar } else { Self::Binary })
        } else {
            Self::of_text(&String::from_utf8_lossy(head))
        }
    }

    fn of_text(text: &str) -> Option<Self> {
        let lines: Vec<&str> = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).collect();
        let first = lines.first()?.trim_start();
        let folded = first.to_ascii_lowercase();
        if let Some(&(_, format)) = FIRST_LINES.iter().find(|(start, _)| folded.starts_with(start)) {
            return Some(format);
        }
        let second = lines.get(1).copied().unwrap_or_default();
        let is_sequence_next = !second.contains([',', ';', '\t']);
        let has_length = first.split_whitespace().any(|word| ["bp", "aa", "BP.", "AA."].contains(&word));
        if first.starts_with('>') && is_sequence_next {
            Some(Self::Fasta)
        } else if first.starts_with('@') && is_sequence_next {
            Some(Self::Fastq)
        } else if first.starts_with("LOCUS ") && has_length {
            Some(Self::GenBank)
        } else if first.starts_with("ID   ") && has_length {
            Some(Self::Embl)
        } else {
            Self::of_features(&lines)
        }
    }

    /// BED and GTF have no first line of their own, so the first features must all fit.
    fn of_features(lines: &[&str]) -> Option<Self> {
        let is_remark = |line: &str| ["#", "track ", "browser "].iter().any(|start| line.starts_with(start));
        let rows: Vec<Vec<&str>> = lines
            .iter()
            .filter(|line| !is_remark(line))
            .take(5)
            .map(|line| line.split('\t').collect())
            .collect();
        let has_range = |row: &[&str], at: usize| {
            let position = |column: usize| row.get(column)?.trim().parse::<u64>().ok();
            position(at).zip(position(at + 1)).is_some_and(|(start, end)| start <= end)
        };
        let is_bed = |row: &Vec<&str>| has_range(row, 1) && (row[0].starts_with("chr") || row[2].len() > 3);
        let is_gff =
            |row: &Vec<&str>| row.len() == 9 && has_range(row, 3) && ["+", "-", "."].contains(&row[6]);
        if rows.is_empty() {
            None
        } else if rows.iter().all(is_gff) {
            Some(Self::Gff)
        } else {
            rows.iter().all(is_bed).then_some(Self::Bed)
        }
    }

    /// What to call such a file, and how to turn it into one that mendov reads.
    fn description(self) -> (&'static str, &'static str) {
        match self {
            Self::Fasta => ("FASTA", ""),
            Self::Fastq => ("FASTQ", ""),
            Self::TwoBit => ("a 2bit genome", ""),
            Self::GenBank => {
                ("GenBank", "; convert it to FASTA, as `seqret -sformat genbank IN OUT.fa` does")
            }
            Self::Embl => ("an EMBL or UniProt entry", "; convert it to FASTA, as `seqret IN OUT.fa` does"),
            Self::Stockholm => ("a Stockholm alignment", "; for its sequences, save it as FASTA"),
            Self::Clustal => ("a Clustal alignment", "; for its sequences, save it as FASTA"),
            Self::Nexus => ("a Nexus file", "; for its sequences, save it as FASTA"),
            Self::Sam => ("SAM", "; `samtools fasta` extracts its reads"),
            Self::Bam => ("BAM or CRAM", "; `samtools fasta` extracts its reads"),
            Self::Vcf => ("VCF", ""),
            Self::Bcf => ("BCF", ""),
            Self::PlinkBed => ("PLINK's .bed", ""),
            Self::Pgen => ("PLINK 2's .pgen", "; convert it with `plink2 --pfile NAME --make-bed`"),
            Self::Bed => ("BED", "; for the sequences of its regions, run `bedtools getfasta`"),
            Self::Gff => ("GFF or GTF", ""),
            Self::BigWig => ("bigWig or bigBed", ""),
            Self::Hmmer => ("a profile HMM in HMMER's format", ""),
            Self::Meme => ("a MEME motif file", ""),
            Self::Model => ("a mendov model file", ""),
            Self::MatrixMarket => ("a Matrix Market file", ""),
            Self::Workbook => ("a spreadsheet or zip archive", "; save the sheet as CSV, or unpack it"),
            Self::Pdf => ("a PDF", ""),
            Self::Tar => ("a tar archive", "; unpack it first"),
            Self::Gzip => ("compressed twice", "; unpack it once"),
            Self::Binary => ("binary data", ""),
        }
    }
}

impl Input {
    /// Refuses a file whose signature shows a kind that is not `accepted`. `needed` completes
    /// "this needs …", and names the kinds that are.
    pub fn check_format(&mut self, accepted: &[Format], needed: &str) -> Result<Option<Format>> {
        match Format::of(self.peek()?).filter(|_| self.frame().is_none()) {
            Some(format) if !accepted.contains(&format) => {
                let (kind, advice) = format.description();
                Err(self.error(format_args!("the file is {kind}, but this needs {needed}{advice}")))
            }
            format => Ok(format),
        }
    }
}
