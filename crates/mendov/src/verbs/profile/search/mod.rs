//! Searching sequences with profiles.

mod options;
mod queries;
mod rows;

use std::fmt;

use mendov_io::{Result, Row, Sink};
use mendov_profile::Builder;
use mendov_profile::search::{Results, Search, Unranked};
use mendov_seq::{Layouts, Sequences, Strand, Symbols};
pub(crate) use options::needs_per_sequence;
pub use options::{Options, StrandChoice};
pub use queries::{Queries, QueryFormat, QueryOptions};
pub use rows::Domain;

use crate::verbs::{Canvas, Report, Source, counted};

/// What was found.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The hits, and the size of the input.
    #[row(skip)]
    pub results: Results,
    /// Their domains.
    pub found: usize,
    /// The profiles.
    pub profiles: usize,
    /// The sequences that were searched.
    pub sequences: usize,
    /// The most rounds that a query took.
    pub rounds: usize,
    /// The queries whose last round included nothing new.
    pub converged: usize,
    /// The strands, for DNA.
    #[row(skip)]
    strands: &'static [Strand],
    #[row(skip)]
    is_in_windows: bool,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = counted(self.found, if self.is_in_windows { "hit" } else { "domain" });
        write!(
            f,
            "found {found} of {} in {}",
            counted(self.profiles, "profile"),
            counted(self.sequences, "sequence")
        )?;
        f.write_str(match self.strands {
            [] => "",
            [Strand::Forward] => ", on the given strand",
            [Strand::Reverse] => ", on the reverse strand",
            _ => ", on both strands",
        })?;
        if self.rounds > 1 || self.converged > 0 {
            write!(
                f,
                "; {} converged within {}",
                counted(self.converged, "profile"),
                counted(self.rounds, "round")
            )?;
        }
        Ok(())
    }
}

/// Searches on threads. The sequences are read once.
pub fn run(
    search: &Search,
    source: &Source,
    rows: &mut Sink<Domain>,
    plot: &mut Canvas,
) -> Result<Report<Summary>> {
    let Report { summary: found, warnings } = find(search, source)?;
    Ok(Report { summary: rank(search, found, rows, plot)?, warnings })
}

/// How to search in rounds.
#[derive(Clone, Copy, Debug)]
pub struct Rounds {
    /// A query stops earlier if it includes nothing new.
    pub most: usize,
    /// Makes the profile of each round after the first.
    pub builder: Builder,
    /// Whether each query keeps its earlier rounds.
    pub are_kept: bool,
}

/// As [`run`], in rounds that each read the sequences again. The rows are those of each query's last round.
pub fn iterate(
    search: &mut Search,
    rounds: &Rounds,
    source: &Source,
    rows: &mut Sink<Domain>,
    plot: &mut Canvas,
) -> Result<Report<Summary>> {
    let source = if rounds.most > 1 { source.replayable()? } else { source.clone() };
    let mut warnings = Vec::new();
    let results = search.iterate(rounds.most, &rounds.builder, rounds.are_kept, &mut |search| {
        let report = find(search, &source)?;
        warnings = report.warnings;
        Ok(report.summary)
    })?;
    Ok(Report { summary: present(search, results, rows, plot)?, warnings })
}

/// The first half of [`run`], for one shard of a database.
pub fn find(search: &Search, source: &Source) -> Result<Report<Unranked>> {
    let (alphabet, mut checked_file) = (search.queries()[0].alphabet(), String::new());
    let models = if search.queries()[0].is_sequence() { "queries" } else { "profiles" };
    let mut reader = source.open(alphabet, Layouts::Named)?;
    search.prepare(&mut reader);
    let mut next = || {
        let mut batch = Sequences::new(alphabet);
        let more = reader.read_batch(&mut batch, Search::BATCH)?;
        if more && checked_file != reader.name() {
            checked_file = reader.name().into();
            let sequences = batch.iter().filter_map(Symbols::narrow);
            alphabet.refuse_dna(sequences, models).map_err(|error| error.in_file(&checked_file))?;
        }
        Ok(more.then_some(batch))
    };
    let found = search.find(&mut std::iter::from_fn(|| next().transpose()))?;
    Ok(Report::of(found, &reader))
}

/// The second half, for the hits of all shards.
pub fn rank(search: &Search, found: Unranked, rows: &mut Sink<Domain>, plot: &mut Canvas) -> Result<Summary> {
    present(search, search.rank(found), rows, plot)
}

fn present(search: &Search, results: Results, rows: &mut Sink<Domain>, plot: &mut Canvas) -> Result<Summary> {
    let (queries, hits) = (search.queries(), &results.hits);
    if rows.is_wanted() {
        rows.omit(rows::needless_columns(search));
        rows.extend_in_parallel(hits.len(), |index, batch| {
            batch.extend(rows::domains(queries, &hits[index]))
        })?;
    }
    plot.draw(|| Ok(rows::domain_map(queries, hits).draw()))?;
    let whole: &[Strand] = if queries[0].alphabet().is_dna() { &[Strand::Forward] } else { &[] };
    Ok(Summary {
        found: hits.iter().map(|hit| hit.status.shown.len()).sum(),
        profiles: queries.len(),
        sequences: results.sequences,
        rounds: queries.iter().map(|query| query.round).fold(1, usize::max),
        converged: queries.iter().filter(|query| query.has_converged).count(),
        strands: search.windows.map_or(whole, |windows| windows.strands),
        is_in_windows: search.windows.is_some(),
        results,
    })
}
