//! `mendov profile`.

mod search;

use mendov_io::{Origin, Output, Result, Sink};
use mendov_profile::Profile;
use mendov_profile::format::AlignmentFormat::{self, A2m, Fasta, Stockholm};
use mendov_seq::Record;
pub use search::{HitFormat, Search};

use super::{Destination, FigureOptions, Job, Outputs, Report, Source, jobs};
use crate::options::{Argument, Options};
use crate::verbs::motif::logo::{self as logos, picture};
use crate::verbs::profile::{ProfileOptions, align, build, logo, train};
use crate::verbs::{Records, TableOptions};

jobs! { "build" => Build, "train" => Train, "align" => Align, "search" => Search, "logo" => Logo }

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

/// Draw the logo of a profile
///
/// Writes SVG, or PDF or PNG if the output is named so.
#[derive(Debug, Options)]
#[option(example = "mendov profile logo Pfam-A.hmm.gz --name fn3 -o fn3.svg")]
pub struct Logo {
    /// A file of profiles; - reads standard input
    #[option(positional, required)]
    pub profile: Origin,
    /// The name or accession of the profile to draw, if the file holds several
    pub name: Option<String>,
    /// What to draw.
    #[option(flatten)]
    pub options: logo::Options,
    /// The picture
    #[option(default = "-")]
    pub output: Destination,
    /// Write the picture to this file, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Logo {
    type Summary = logos::Summary;

    fn settle_outputs(&mut self) {
        if self.plot.path().is_some() && self.output == "-".into() {
            self.output = Destination::Nowhere;
        }
    }

    fn work(self, outputs: &mut Outputs) -> Result<Report<logos::Summary>> {
        let canvases = ["output", "plot"].into_iter().zip(self.figure.canvases([&self.output, &self.plot])?);
        let profile = Profile::read_one(self.profile.open()?, self.name.as_deref())?;
        let report = logo::run(&profile, &self.options)?;
        for (name, mut canvas) in canvases {
            canvas.draw(|| picture(&report.summary.logos))?;
            outputs.add(name, canvas)?;
        }
        Ok(report)
    }
}
