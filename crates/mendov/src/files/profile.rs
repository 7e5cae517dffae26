//! `mendov profile`.

use mendov_io::{Origin, Output, Result, Sink};
use mendov_profile::Profile;
use mendov_profile::format::AlignmentFormat::{self, A2m, Fasta, Stockholm};
use mendov_profile::format::{write_domain_alignments, write_domtblout, write_tblout};
use mendov_profile::search::Unranked;
use mendov_seq::Record;

use super::{Destination, Job, Outputs, Report, Source, jobs};
use crate::options::{Argument, Kind, Options, Value};
use crate::verbs::profile::{ProfileOptions, align, build, search, train};
use crate::verbs::{Records, TableOptions};

jobs! { "build" => Build, "train" => Train, "align" => Align, "search" => Search }

/// Build a HMMER3 profile from each multiple alignment
#[derive(Debug, Options)]
#[option(example = "mendov profile build seed.sto -o family.hmm")]
pub struct Build {
    /// Aligned FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or Nexus files; - reads standard input
    #[option(positional, required)]
    pub alignment: Records,
    /// How to build.
    #[option(flatten)]
    pub options: build::Options,
    /// The profiles
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Build {
    type Summary = build::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<build::Summary>> {
        let mut built = match self.output.file(&["hmm"])? {
            Some(file) => {
                Sink::formatted(file, |built: &build::Built, text| write!(text, "{}", built.profile))
            }
            None => Sink::collect(),
        };
        let report = build::run(&self.alignment.into(), &self.options, &mut built)?;
        if self.output == Destination::Memory {
            let profiles: Vec<Profile> = built.into_rows().into_iter().map(|built| built.profile).collect();
            outputs.add_value("output", profiles, None, |_, _| Ok(()))?;
        } else {
            outputs.add("output", built)?;
        }
        Ok(report)
    }
}

fn add_profile(
    outputs: &mut Outputs,
    name: &'static str,
    profile: &Profile,
    file: Option<Output>,
) -> Result<()> {
    outputs.add_value(name, vec![profile.clone()], file, |_, file| write!(file, "{profile}"))
}

/// Learn a HMMER3 profile from unaligned sequences of one family
#[derive(Debug, Options)]
#[option(example = "mendov profile train globins.fa -o globins.hmm")]
pub struct Train {
    /// The sequences.
    #[option(flatten, without = TableOptions::NAMES)]
    pub source: Source,
    /// The profile's name and sharpness.
    #[option(flatten)]
    pub profile: ProfileOptions,
    /// How to learn.
    #[option(flatten)]
    pub options: train::Options,
    /// The profile
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Train {
    type Summary = train::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<train::Summary>> {
        let file = self.output.file(&["hmm"])?;
        let report = train::run(&self.source, &self.options, &self.profile)?;
        add_profile(outputs, "output", &report.summary.profile, file)?;
        Ok(report)
    }
}

/// Align sequences to a profile, or without `model` to one learned from them
///
/// Writes aligned FASTA. An output named FILE.sto is Stockholm, with each residue's confidence, and
/// FILE.a2m is A2M.
#[derive(Debug, Options)]
#[option(example = "mendov profile align globins.fa -o globins.afa")]
pub struct Align {
    /// The sequences.
    #[option(flatten, without = TableOptions::NAMES)]
    pub source: Source,
    /// A HMMER3 profile; by default one is learned
    #[option(short = 'm', value = "PROFILE", conflicts = "restarts iterations alphabet save_model")]
    pub model: Option<Origin>,
    /// The name or accession of the profile to use, if the file holds several
    #[option(requires = "model")]
    pub name: Option<String>,
    /// How to align.
    #[option(flatten)]
    pub options: align::Options,
    /// Also write the profile that was learned
    pub save_model: Destination,
    /// The alignment
    #[option(default = "-")]
    pub output: Destination,
}

const ALIGNMENT_FORMATS: [(&str, AlignmentFormat); 10] = [
    ("afa", Fasta),
    ("fa", Fasta),
    ("fasta", Fasta),
    ("faa", Fasta),
    ("fna", Fasta),
    ("a2m", A2m),
    ("sto", Stockholm),
    ("stk", Stockholm),
    ("sth", Stockholm),
    ("stockholm", Stockholm),
];

impl Job for Align {
    type Summary = align::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<align::Summary>> {
        let (mut file, format) = match self.options.format {
            Some(format) => (self.output.path().map(Output::create).transpose()?, Some(format)),
            None => self.output.open(&ALIGNMENT_FORMATS)?.unzip(),
        };
        let model_file = self.save_model.file(&["hmm"])?;
        let model =
            self.model.map(|model| Profile::read_one(model.open()?, self.name.as_deref())).transpose()?;
        let options = align::Options { format, keep_profile: self.save_model.is_set(), ..self.options };
        let report = align::run(&self.source, model.as_ref(), &options)?;
        let (align::Summary { records, alignment, profile, .. }, format) =
            (&report.summary, format.unwrap_or_default());
        if let Some(file) = &mut file {
            format.write(records, alignment, file)?;
        } else {
            let rows = records.iter().zip(format.rows(records, alignment));
            let rows: Vec<Record> = rows.map(|(record, row)| Record::new(&record.id, row)).collect();
            outputs.add_value("output", rows, None, |_, _| Ok(()))?;
        }
        outputs.add("output", file)?;
        if let Some(profile) = profile {
            add_profile(outputs, "save_model", profile, model_file)?;
        }
        Ok(report)
    }
}

/// Find the domains of profiles in sequences, as hmmsearch and hmmscan do
///
/// Writes a table with a row a domain. Positions count from 1 and include both ends.
#[derive(Debug, Options)]
#[option(example = "mendov profile search -m Pfam-A.hmm.gz proteome.fa --cut-ga --best")]
pub struct Search {
    /// The sequences.
    #[option(flatten, without = TableOptions::NAMES)]
    pub source: Source,
    /// What [`Search::find`] gave for all shards, in place of the sequences.
    #[option(hidden)]
    pub found: Option<Unranked>,
    /// A file of HMMER3 profiles, such as Pfam-A.hmm.gz; may be repeated
    #[option(short = 'm', long = "model", value = "PROFILES", required)]
    pub profiles: Vec<Origin>,
    /// Which hits to report.
    #[option(flatten)]
    pub options: search::Options,
    /// The domains
    #[option(default = "-")]
    pub output: Destination,
    /// Also write HMMER's table of sequences
    pub tblout: Destination,
    /// Also write HMMER's table of domains
    pub domtblout: Destination,
    /// Also write each domain's alignment
    pub alignments: Destination,
    /// Draw the domains along each sequence, as FILE.svg or FILE.png
    pub plot: Destination,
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
        search::find(&self.read_profiles()?, &self.source)
    }

    fn read_profiles(&self) -> Result<mendov_profile::search::Search> {
        let mut search = mendov_profile::search::Search::read(self.profiles.iter().map(Origin::open))?;
        search.alignments = self.alignments.is_set();
        search.descriptions = self.tblout.is_set() || self.domtblout.is_set();
        self.options.apply(search)
    }
}

impl Job for Search {
    type Summary = search::Summary;

    /// A second table on standard output replaces the first.
    fn settle_outputs(&mut self) {
        if self.output == "-".into()
            && [&self.tblout, &self.domtblout, &self.alignments].contains(&&self.output)
        {
            self.output = Destination::Nowhere;
        }
    }

    fn work(self, outputs: &mut Outputs) -> Result<Report<search::Summary>> {
        // These take any extension, as in HMMER.
        let open =
            |to: &Destination| to.path().map_or_else(|| to.text(&[]), |path| Output::create(path).map(Some));
        let texts = [
            ("tblout", open(&self.tblout)?, write_tblout as fn(&mut _, &_, &_) -> _),
            ("domtblout", open(&self.domtblout)?, write_domtblout),
            ("alignments", open(&self.alignments)?, write_domain_alignments),
        ];
        let (mut rows, mut plot) = (self.output.table()?, self.plot.canvas()?);
        let search = self.read_profiles()?;
        let report = match self.found {
            Some(found) => {
                Report { summary: search::rank(&search, found, &mut rows, &mut plot)?, warnings: Vec::new() }
            }
            None => search::run(&search, &self.source, &mut rows, &mut plot)?,
        };
        outputs.add("output", rows)?;
        outputs.add("plot", plot)?;
        for (name, mut text, write) in texts {
            text.iter_mut().try_for_each(|text| write(text, &search, &report.summary.hits))?;
            outputs.add(name, text)?;
        }
        Ok(report)
    }
}
