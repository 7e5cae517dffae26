//! The files of a search, beside its table.

use std::path::{Path, PathBuf};

use mendov_io::{Dialect, Error, Output, Result, Sink};
use mendov_profile::format::{AlignmentFormat, write_bed, write_fasta, write_gff3};
use mendov_profile::search::{Query, Reported, Results, Search};

use crate::files::{Destination, Outputs};
use crate::options::choices;
use crate::verbs::profile::search::Domain;

/// The formats of the main output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant is the format's own name")]
pub enum HitFormat {
    Tsv,
    Csv,
    Bed,
    Gff3,
    Fasta,
    AlignedFasta,
    A2m,
    Stockholm,
}

choices!(HitFormat {
    "tsv" => Tsv, "csv" => Csv, "bed" => Bed, "gff3|gff" => Gff3, "fasta" => Fasta, "afa" => AlignedFasta,
    "a2m" => A2m, "stockholm" => Stockholm,
});

impl HitFormat {
    const EXTENSIONS: [(&str, Self); 15] = [
        ("tsv", Self::Tsv),
        ("csv", Self::Csv),
        ("bed", Self::Bed),
        ("gff3", Self::Gff3),
        ("gff", Self::Gff3),
        ("fa", Self::Fasta),
        ("fasta", Self::Fasta),
        ("fna", Self::Fasta),
        ("faa", Self::Fasta),
        ("afa", Self::AlignedFasta),
        ("a2m", Self::A2m),
        ("sto", Self::Stockholm),
        ("stk", Self::Stockholm),
        ("sth", Self::Stockholm),
        ("stockholm", Self::Stockholm),
    ];

    /// The one that was chosen, or else the one that a file's name asks for.
    pub(super) fn of(chosen: Option<Self>, output: &Destination) -> Result<Self> {
        chosen.map_or_else(|| Ok(output.format(&Self::EXTENSIONS)?.unwrap_or(Self::Tsv)), Ok)
    }

    pub(super) fn alignment(self) -> Option<AlignmentFormat> {
        match self {
            Self::AlignedFasta => Some(AlignmentFormat::Fasta),
            Self::A2m => Some(AlignmentFormat::A2m),
            Self::Stockholm => Some(AlignmentFormat::Stockholm),
            _ => None,
        }
    }

    /// Whether it needs the letters of each domain.
    pub(super) fn has_letters(self) -> bool {
        self == Self::Fasta || self.alignment().is_some()
    }

    /// A table takes rows, and any other format is a text.
    pub(super) fn open(self, output: &Destination) -> Result<(Sink<Domain>, Option<Output>)> {
        Ok(match (self, output.path()) {
            (Self::Tsv, Some(path)) => (Sink::table(Output::create(path)?, Dialect::Tsv), None),
            (Self::Csv, Some(path)) => (Sink::table(Output::create(path)?, Dialect::Csv), None),
            (Self::Tsv | Self::Csv, None) => (output.table()?, None),
            _ => (Sink::default(), open_text(output)?),
        })
    }

    /// Writes such a text.
    pub(super) fn write(self, output: &mut Output, search: &Search, results: &Results) -> Result<()> {
        match (self, self.alignment()) {
            (_, Some(format)) => write_reported(output, format, search, results),
            (Self::Bed, _) => write_bed(output, search, &results.hits),
            (Self::Gff3, _) => write_gff3(output, search, &results.hits),
            _ => write_fasta(output, search, &results.hits),
        }
    }
}

/// A file with any extension, as in HMMER, or a text in memory.
pub(super) fn open_text(to: &Destination) -> Result<Option<Output>> {
    to.path().map_or_else(|| to.text(&[]), |path| Output::create(path).map(Some))
}

/// Refuses to put the alignments of several profiles in a file that holds one.
pub(super) fn check_alignments(format: Option<AlignmentFormat>, search: &Search) -> Result<()> {
    if format.is_some_and(|format| format != AlignmentFormat::Stockholm) && search.queries().len() > 1 {
        return Err(Error::usage(
            "only Stockholm holds an alignment for each of several profiles; write FILE.sto, or search with one",
        ));
    }
    Ok(())
}

/// The hits of each profile.
fn by_profile<'a>(search: &Search, results: &'a Results) -> Vec<Vec<&'a Reported>> {
    let mut groups = vec![Vec::new(); search.queries().len()];
    results.hits.iter().for_each(|report| groups[report.found.profile].push(report));
    groups
}

fn write_reported(
    output: &mut Output,
    format: AlignmentFormat,
    search: &Search,
    results: &Results,
) -> Result<()> {
    for (query, hits) in search.queries().iter().zip(by_profile(search, results)) {
        let domains =
            hits.into_iter().flat_map(|report| report.domains().map(move |domain| (report, domain)));
        format.write_members(query, &query.members(domains, false), output)?;
    }
    Ok(())
}

/// Writes an alignment of each profile's included domains, below the query's sequence if `with_sequence`.
pub(super) fn write_included(
    output: &mut Output,
    format: AlignmentFormat,
    with_sequence: bool,
    search: &Search,
    results: &Results,
) -> Result<()> {
    for (query, hits) in search.queries().iter().zip(by_profile(search, results)) {
        format.write_members(query, &query.included_members(hits, with_sequence), output)?;
    }
    Ok(())
}

/// Files named `PREFIX-ROUND.hmm` or `PREFIX-ROUND.sto`.
pub(super) struct RoundFiles<'a> {
    pub prefix: &'a Path,
    pub extension: &'static str,
    pub write: fn(&mut Output, &Query, &[Reported]) -> Result<()>,
}

impl RoundFiles<'_> {
    pub fn path(&self, round: usize) -> PathBuf {
        let mut name = self.prefix.as_os_str().to_owned();
        name.push(format!("-{round}.{}", self.extension));
        name.into()
    }

    /// Each file gets all the queries that had its round.
    pub fn add(&self, search: &Search, results: &Results, outputs: &mut Outputs) -> Result<()> {
        for round in 1..=search.queries().iter().map(|query| query.round).fold(1, usize::max) {
            let mut file = Output::create(self.path(round))?;
            for (number, query) in
                search.queries().iter().enumerate().filter(|(_, query)| query.round >= round)
            {
                match query.earlier.get(round - 1) {
                    Some(earlier) => (self.write)(&mut file, &earlier.query, &earlier.hits),
                    None => (self.write)(&mut file, query, results.of_profile(number)),
                }?;
            }
            outputs.add("rounds", Some(file))?;
        }
        Ok(())
    }
}
