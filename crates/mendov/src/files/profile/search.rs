//! Searching sequences with profiles.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mendov_io::{Input, MemoryFile, Output, Result};
use mendov_plot::{DomainMap, Protein};
use mendov_prob::Extended;
use mendov_profile::search::{self, Query, Ranking, Reported, Unranked};
use mendov_seq::{Layouts, Sequences, Symbols};

use super::{display, hmmer};
use crate::files::table::{Table, Value};
use crate::files::{Destination, Report, Source, counted};

const COLUMNS: &str = "target profile score_bits e_value domain_score_bits domain_e_value target_start target_end \
                       profile_start profile_end envelope_start envelope_end domain domains conditional_e_value \
                       bias_bits domain_bias_bits accuracy target_length profile_length";

/// Writes a table with a row for each domain of each profile in each sequence.
#[derive(Clone, Debug)]
pub struct Search {
    /// HMMER3 text files.
    pub profiles: Vec<PathBuf>,
    /// The sequences, which are read once; or files in memory that each hold a shard's [`Unranked`].
    pub source: Source,
    /// The table, and a picture of the domains along each sequence. A file in memory that takes a
    /// value gets the [`Unranked`] instead.
    pub destination: Destination,
    /// Which hits to report, and in what order.
    pub ranking: Ranking,
    /// Whether the filters are on.
    pub filtered: bool,
    /// For splitting regions that may hold several domains.
    pub seed: u64,
    /// Where to write HMMER's table of sequences as well.
    pub tblout: Option<PathBuf>,
    /// Where to write HMMER's table of domains as well.
    pub domtblout: Option<PathBuf>,
    /// Where to write each domain's alignment as well.
    pub alignments: Option<PathBuf>,
}

impl Search {
    /// Searches on threads.
    pub fn run(&self) -> Result<Report> {
        let inputs: Vec<&Path> =
            self.source.paths().chain(self.profiles.iter().map(PathBuf::as_path)).collect();
        let extras = [&self.tblout, &self.domtblout, &self.alignments].map(Option::as_deref);
        // A second table on standard output replaces the first.
        let silenced = extras.contains(&Some(Path::new("-"))) && self.destination.output == Path::new("-");
        let main = [Some(&*self.destination.output).filter(|_| !silenced), self.destination.plot.as_deref()];
        mendov_io::check_paths(&inputs, &extras.into_iter().chain(main).flatten().collect::<Vec<_>>())?;
        let mut table = self.destination.open(&inputs, &["tsv", "csv"])?;
        let [sequences, domains, alignments] = extras.map(|path| path.map(Output::create).transpose());
        let [mut sequences, mut domains, mut alignments] = [sequences?, domains?, alignments?];

        let mut search = search::Search::read(self.profiles.iter().map(Input::open))?;
        (search.ranking, search.filtered, search.seed) = (self.ranking, self.filtered, self.seed);
        search.alignments = alignments.is_some();
        let (mut found, mut warnings) = (Unranked::default(), Vec::new());
        let shards: Vec<Unranked> = self.source.paths().filter_map(MemoryFile::take_value).collect();
        if shards.is_empty() {
            (found, warnings) = self.find(&search, extras.iter().any(Option::is_some))?;
        }
        shards.into_iter().for_each(|shard| found.append(shard));
        if table.output.offer(|| Ok(std::mem::take(&mut found)))? {
            return Ok(Report { summary: "searched a shard".into(), warnings });
        }

        let (queries, results) = (search.queries(), search.rank(found));
        let hits = &results.hits;
        if !silenced {
            write_domains(&mut table, queries, hits)?;
        }
        sequences.iter_mut().try_for_each(|file| hmmer::sequences(file, queries, hits, self.ranking.scan))?;
        domains.iter_mut().try_for_each(|file| hmmer::domains(file, queries, hits, self.ranking.scan))?;
        alignments.iter_mut().try_for_each(|file| display::alignments(file, queries, hits))?;
        table.finish_beside([sequences, domains, alignments].into_iter().flatten(), || {
            Ok(picture(queries, hits).draw())
        })?;
        let found = counted(hits.iter().map(|hit| hit.shown.len()).sum(), "domain");
        let (profiles, targets) = (counted(queries.len(), "profile"), counted(results.sequences, "sequence"));
        let strand = if queries[0].alphabet().is_dna() { ", on the given strand" } else { "" };
        Ok(Report { summary: format!("found {found} of {profiles} in {targets}{strand}"), warnings })
    }

    /// Reads and searches the sequences; returns the reader's warnings too.
    fn find(&self, search: &search::Search, with_descriptions: bool) -> Result<(Unranked, Vec<String>)> {
        let (alphabet, mut checked) = (search.queries()[0].alphabet(), String::new());
        let mut reader = self.source.open(alphabet, Layouts::Named)?;
        if with_descriptions {
            reader.keep_descriptions();
        }
        let mut next = || {
            let mut batch = Sequences::new(alphabet);
            let more = reader.read_batch(&mut batch, search::Search::BATCH)?;
            if more && checked != reader.name() {
                checked = reader.name().into();
                let sequences = batch.iter().filter_map(Symbols::narrow);
                alphabet.refuse_dna(sequences, "profiles").map_err(|e| e.in_file(&checked))?;
            }
            Ok(more.then_some(batch))
        };
        let found = search.find(std::iter::from_fn(|| next().transpose()))?;
        Ok((found, Report::of(String::new(), &reader).warnings))
    }
}

/// Seven digits, which is what the kernels' floats hold.
fn short(value: f64) -> Value {
    format!("{value:.6e}").parse().unwrap_or(value).into()
}

fn e_value(ln: f64) -> Value {
    match Extended::from_ln(ln).into() {
        Value::Plain(value) => short(value),
        tiny => tiny,
    }
}

fn write_domains(table: &mut Table, queries: &[Query], hits: &[Reported]) -> Result<()> {
    table.header(COLUMNS.split(' '))?;
    for report in hits {
        let (query, target, hit) = (&queries[report.found.profile], &report.found.target, &report.found.hit);
        for (index, domain) in report.domains().enumerate() {
            let [alone, conditional] = report.ln_e_values(domain).map(e_value);
            let whole = |count: usize| Value::from(count as f64);
            let ends = [&domain.letters, &domain.nodes, &domain.envelope]
                .into_iter()
                .flat_map(|range| [range.start + 1, range.end]);
            let numbers =
                [short(hit.score_bits), e_value(report.ln_e_value()), short(domain.score_bits), alone]
                    .into_iter()
                    .chain(ends.chain([index + 1, report.shown.len()]).map(whole))
                    .chain([conditional])
                    .chain([hit.bias_bits, domain.bias_bits, domain.accuracy].map(short))
                    .chain([target.length, query.nodes()].map(whole));
            table.row([&target.id, &query.name], numbers)?;
        }
    }
    Ok(())
}

/// The sequences in the order of the input.
fn picture(queries: &[Query], hits: &[Reported]) -> DomainMap {
    let mut proteins = BTreeMap::new();
    for report in hits.iter().filter(|report| !report.shown.is_empty()) {
        let (target, name) = (&report.found.target, &queries[report.found.profile].name);
        let new = || Protein { name: target.id.clone(), length: target.length, domains: Vec::new() };
        let domains = report.domains().map(|domain| (domain.letters.clone(), name.clone()));
        proteins.entry(target.index).or_insert_with(new).domains.extend(domains);
    }
    DomainMap { proteins: proteins.into_values().collect() }
}
