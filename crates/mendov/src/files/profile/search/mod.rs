//! `mendov profile search`.

mod outputs;

use std::path::PathBuf;

use mendov_io::{Error, Origin, Output, Result, Sink, check_paths, format_extension, is_standard};
use mendov_profile::Profile;
use mendov_profile::format::{
    AlignmentFormat, TextReport, write_dfamtblout, write_domain_alignments, write_domtblout,
    write_pfamtblout, write_tblout,
};
use mendov_profile::search::{Reported, Search as Engine, Unranked};
pub use outputs::HitFormat;
use outputs::{RoundFiles, check_alignments, open_text, write_included};

use super::ALIGNMENT_FORMATS;
use crate::files::pair::GivenMatrix;
use crate::files::{Destination, FigureOptions, Job, Outputs, Report, Source};
use crate::options::{Argument, Kind, Options, Value};
use crate::verbs::profile::search::{self, Domain, Queries, QueryOptions, Rounds, needs_per_sequence};
use crate::verbs::{Canvas, Records, TableOptions};

/// Writes one of the tables of the hits.
type Table = fn(&mut Output, &Engine, &[Reported]) -> Result<()>;

/// Search proteins or genomes with profiles or single sequences, as HMMER does
///
/// Writes a table with a row a domain, or in DNA a row a hit on either strand. Positions count from 1 and
/// include both ends. An output named FILE.bed, FILE.gff3, FILE.fa or FILE.sto gets the hits in that format.
#[derive(Debug, Options)]
#[option(example = "mendov profile search -m Pfam-A.hmm.gz proteome.fa --cut-ga --best
mendov profile search -m Dfam.hmm --name MADE1 genome.fa.gz -o hits.bed
mendov profile search --query kinase.fa proteins.fa --iterations 3 -A family.sto")]
pub struct Search {
    /// The sequences.
    #[option(flatten, without = TableOptions::NAMES)]
    pub source: Source,
    /// What [`Search::find`] gave for all shards, in place of the sequences.
    #[option(hidden, conflicts = "iterations")]
    pub found: Option<Unranked>,
    /// A file of HMMER's profiles, such as Pfam-A.hmm.gz; may be repeated
    #[option(short = 'm', long = "model", value = "PROFILES")]
    #[option(conflicts = "query query_format alphabet matrix open_p extend_p")]
    pub profiles: Vec<Origin>,
    /// Use only the profile with this name or accession; may be repeated
    #[option(value = "NAME", repeated, requires = "profiles")]
    pub name: Vec<String>,
    /// Sequences or alignments to search with, in place of profiles; may be repeated
    #[option(value = "SEQS", heading = "Queries")]
    pub query: Records,
    /// The scores for a query's letters: BLOSUM45, 50, 62, 80 or 90, PAM with any distance, or a file; by
    /// default BLOSUM62
    #[option(value = "NAME|FILE", alias = "mx mxfile", heading = "Queries")]
    pub matrix: Option<GivenMatrix>,
    /// How queries become profiles.
    #[option(flatten)]
    pub queries: QueryOptions,
    /// Which hits to report.
    #[option(flatten)]
    pub options: search::Options,
    /// The hits
    #[option(default = "-")]
    pub output: Destination,
    /// The format of the hits; by default as the output's name suggests, or else tsv
    #[option(heading = "Outputs")]
    pub format: Option<HitFormat>,
    /// Also write each domain's alignment, for reading
    #[option(heading = "Outputs")]
    pub alignments: Destination,
    /// Also write a multiple alignment of the included domains: Stockholm, or as FILE.afa or FILE.a2m
    #[option(short = 'A', heading = "Outputs")]
    pub save_alignment: Destination,
    /// Its format, whatever its name.
    #[option(hidden)]
    pub save_alignment_format: Option<AlignmentFormat>,
    /// Also write the profile of each query's last round
    #[option(requires = "query", heading = "Outputs")]
    pub save_model: Destination,
    /// Also write each round's profiles, as PREFIX-1.hmm and so on
    #[option(
        value = "PREFIX",
        alias = "chkhmm",
        requires = "iterations",
        conflicts = "profiles",
        heading = "Outputs"
    )]
    pub round_models: Option<PathBuf>,
    /// Also write the alignment of what each round included, as PREFIX-1.sto and so on
    #[option(value = "PREFIX", alias = "chkali", requires = "iterations", heading = "Outputs")]
    pub round_alignments: Option<PathBuf>,
    /// Draw the domains along each sequence, as SVG, PDF or PNG
    #[option(heading = "Outputs")]
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
    /// Also write HMMER's table of sequences, or nhmmer's of hits
    #[option(heading = "HMMER's outputs")]
    pub tblout: Destination,
    /// Also write HMMER's table of domains
    #[option(heading = "HMMER's outputs")]
    pub domtblout: Destination,
    /// Also write Pfam's table of sequences and domains
    #[option(heading = "HMMER's outputs")]
    pub pfamtblout: Destination,
    /// Also write Dfam's table of hits in DNA
    #[option(heading = "HMMER's outputs")]
    pub dfamtblout: Destination,
    /// Also write HMMER's text report
    #[option(heading = "HMMER's outputs")]
    pub report: Destination,
    /// The report goes above the table that has standard output.
    #[option(skip)]
    pub report_joins_table: bool,
    /// Leave the alignments out of `report`
    #[option(heading = "HMMER's outputs")]
    pub noali: bool,
    /// Call profiles by their accessions in `report`
    #[option(heading = "HMMER's outputs")]
    pub acc: bool,
    /// The characters in a line of `report`
    #[option(default = 120, range = 120.., heading = "HMMER's outputs")]
    pub textw: usize,
    /// Do not limit the lines of `report`
    #[option(conflicts = "textw", heading = "HMMER's outputs")]
    pub notextw: bool,
}

impl Argument for Unranked {
    fn kind() -> Kind {
        Kind::Other("hits")
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.object().map_err(|_| "give the hits of shards".into())
    }
}

impl Search {
    /// Searches one shard of a database. It writes nothing, but keeps what the outputs will need.
    pub fn find(&self) -> Result<Report<Unranked>> {
        search::find(&self.engine()?, &self.source)
    }

    fn read_queries(&self) -> Result<Engine> {
        if !self.profiles.is_empty() {
            return Engine::read_named(&mut self.profiles.iter().map(Origin::open), &self.name);
        }
        if !self.query.is_set() {
            return Err(Error::usage("give `profiles`, or sequences to search with as `query`"));
        }
        let matrix = self.matrix.as_ref().map(|matrix| matrix.0.read()).transpose()?;
        let queries = Queries {
            source: self.query.clone().into(),
            options: &self.queries,
            matrix: matrix.as_deref(),
            seed: self.options.seed,
            keeps_profiles: self.save_model.is_set() || self.round_models.is_some(),
        };
        queries.into_search()
    }

    /// The search, set to keep what the outputs need.
    fn engine(&self) -> Result<Engine> {
        let is_iterated = self.queries.iterations.is_some();
        let options = if is_iterated { self.options.for_rounds() } else { self.options.clone() };
        let mut search = options.apply(self.read_queries()?)?;
        let format = HitFormat::of(self.format, &self.output)?;
        self.check_outputs(&search, format)?;
        search.alignments = format.has_letters()
            || self.alignments.is_set()
            || self.save_alignment.is_set()
            || (self.has_report() && !self.noali);
        search.descriptions = true;
        search.lists_targets = self.has_report() && self.options.scan;
        Ok(search)
    }

    fn check_outputs(&self, search: &Engine, format: HitFormat) -> Result<()> {
        check_alignments(format.alignment(), search)?;
        check_alignments(self.save_alignment.is_set().then(|| self.alignment_format()), search)?;
        match search.windows {
            Some(_) if self.domtblout.is_set() => Err(needs_per_sequence("domtblout")),
            Some(_) if self.pfamtblout.is_set() => Err(needs_per_sequence("pfamtblout")),
            None if self.dfamtblout.is_set() => {
                Err(Error::usage("`dfamtblout` is for hits on the strands of DNA; use `tblout`"))
            }
            _ => Ok(()),
        }
    }

    fn alignment_format(&self) -> AlignmentFormat {
        let extension = self.save_alignment.path().map(format_extension).unwrap_or_default();
        let named = ALIGNMENT_FORMATS.iter().find(|format| format.0 == extension).map(|format| format.1);
        self.save_alignment_format.or(named).unwrap_or(AlignmentFormat::Stockholm)
    }

    /// Searches once or in rounds, or only ranks what shards have found.
    fn search(
        &self,
        engine: &mut Engine,
        found: Option<Unranked>,
        rows: &mut Sink<Domain>,
        plot: &mut Canvas,
    ) -> Result<Report<search::Summary>> {
        match (found, self.queries.iterations) {
            (Some(found), _) => {
                Ok(Report { summary: search::rank(engine, found, rows, plot)?, warnings: Vec::new() })
            }
            (None, Some(most)) => {
                let are_kept =
                    self.has_report() || self.round_models.is_some() || self.round_alignments.is_some();
                let rounds = Rounds { most, builder: self.queries.builder(self.options.seed), are_kept };
                search::iterate(engine, &rounds, &self.source, rows, plot)
            }
            (None, None) => search::run(engine, &self.source, rows, plot),
        }
    }

    fn has_report(&self) -> bool {
        self.report.is_set() || self.report_joins_table
    }

    fn text_report(&self) -> TextReport {
        let names = |files: &[Origin]| files.iter().map(Origin::name).collect::<Vec<_>>().join(", ");
        TextReport {
            queries: names(&self.profiles) + &names(Source::from(self.query.clone()).files()),
            sequences: names(self.source.files()),
            alignments: !self.noali,
            accessions: self.acc,
            width: (!self.notextw).then_some(self.textw),
            rounds: self.queries.iterations.is_some(),
        }
    }

    /// The files of each round, whose names are checked now.
    fn round_files(&self) -> Result<Vec<RoundFiles<'_>>> {
        let models = self.round_models.as_deref().map(|prefix| RoundFiles {
            prefix,
            extension: "hmm",
            write: |file, query, _| query.profile.iter().try_for_each(|profile| write!(file, "{profile}")),
        });
        let alignments = self.round_alignments.as_deref().map(|prefix| RoundFiles {
            prefix,
            extension: "sto",
            write: |file, query, hits| {
                AlignmentFormat::Stockholm.write_members(query, &query.included_members(hits, true), file)
            },
        });
        let all: Vec<_> = models.into_iter().chain(alignments).collect();
        let mut paths = self.paths();
        for files in &all {
            paths.outputs.extend((1..=self.queries.iterations.unwrap_or(1)).map(|round| files.path(round)));
            check_paths(&paths.inputs, &paths.outputs)?;
            drop(Output::create(files.path(1))?);
        }
        Ok(all)
    }
}

fn goes_to_standard_output(to: &Destination) -> bool {
    to.path().is_some_and(is_standard)
}

/// Writes a text if it is wanted, and hands it over.
fn add_text(
    outputs: &mut Outputs,
    name: &'static str,
    mut text: Option<Output>,
    write: impl FnOnce(&mut Output) -> Result<()>,
) -> Result<()> {
    text.as_mut().map_or(Ok(()), write)?;
    outputs.add(name, text)
}

impl Job for Search {
    type Summary = search::Summary;

    /// Another output on standard output replaces the main one. As in HMMER, the report may share it with a table.
    fn settle_outputs(&mut self) {
        let on_standard_output =
            |job: &Self| job.paths().outputs.iter().filter(|path| is_standard(path)).count();
        if self.output == "-".into() && on_standard_output(self) > 1 {
            self.output = Destination::Nowhere;
        }
        let tables = [&self.tblout, &self.domtblout, &self.pfamtblout, &self.dfamtblout];
        if goes_to_standard_output(&self.report) && tables.into_iter().any(goes_to_standard_output) {
            (self.report, self.report_joins_table) = (Destination::Nowhere, true);
        }
    }

    fn work(mut self, outputs: &mut Outputs) -> Result<Report<search::Summary>> {
        let found = self.found.take();
        let format = HitFormat::of(self.format, &self.output)?;
        let (mut rows, hits) = format.open(&self.output)?;
        let mut plot = self.figure.canvas(&self.plot)?;
        let table = |name, to, write: Table| Ok::<_, Error>((name, to, open_text(to)?, write));
        let tables = [
            table("tblout", &self.tblout, write_tblout)?,
            table("domtblout", &self.domtblout, write_domtblout)?,
            table("pfamtblout", &self.pfamtblout, write_pfamtblout)?,
            table("dfamtblout", &self.dfamtblout, write_dfamtblout)?,
            table("alignments", &self.alignments, write_domain_alignments)?,
        ];
        let (text_report, alignment) = (open_text(&self.report)?, open_text(&self.save_alignment)?);
        let model = self.save_model.path().map(Output::create).transpose()?;
        let round_files = self.round_files()?;

        let mut search = self.engine()?;
        let report = self.search(&mut search, found, &mut rows, &mut plot)?;

        let (results, is_iterated) = (&report.summary.results, self.queries.iterations.is_some());
        if hits.is_some() {
            add_text(outputs, "output", hits, |text| format.write(text, &search, results))?;
        } else {
            outputs.add("output", rows)?;
        }
        outputs.add("plot", plot)?;
        for (name, to, text, write) in tables {
            add_text(outputs, name, text, |text| {
                if self.report_joins_table && goes_to_standard_output(to) {
                    self.text_report().write(text, &search, results)?;
                }
                write(text, &search, &results.hits)
            })?;
        }
        add_text(outputs, "report", text_report, |text| self.text_report().write(text, &search, results))?;
        add_text(outputs, "save_alignment", alignment, |text| {
            write_included(text, self.alignment_format(), is_iterated, &search, results)
        })?;
        let profiles: Vec<Profile> =
            search.queries().iter().filter_map(|query| query.profile.as_deref().cloned()).collect();
        outputs.add_value("save_model", profiles, model, |profiles, file| {
            profiles.iter().try_for_each(|profile| write!(file, "{profile}"))
        })?;
        round_files.iter().try_for_each(|files| files.add(&search, results, outputs))?;
        Ok(report)
    }
}
