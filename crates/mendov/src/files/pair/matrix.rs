//! A matrix as NCBI's text, or its statistics.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, Meter, Number, Result};
use mendov_pair::{Matrix, Mode, Mutation, Rounding, Substitutions, Tail};
use mendov_seq::{AlignmentReader, Alphabet};

use super::Scores;
use crate::files::{Destination, Report, counted};

/// How a matrix comes about.
#[derive(Clone, Debug)]
pub enum Origin {
    /// It is the one that the [`Scores`] name.
    Given,
    /// From a power of a mutation chain.
    Pam {
        /// The number of steps.
        distance: f64,
        /// The chain's file. By default Dayhoff's, or for DNA Kimura's.
        chain: Option<PathBuf>,
        /// Asks for Kimura's chain with this ratio of a transition to each transversion.
        kappa: Option<f64>,
    },
    /// From the pairs in alignments.
    Counted {
        /// The alignments.
        files: Vec<PathBuf>,
        /// The share of equal letters from which rows count as one.
        identity: f64,
        /// Added to each ordered pair.
        pseudocount: f64,
    },
}

/// The job of `pair matrix`.
#[derive(Clone, Debug)]
pub struct Describe {
    /// How the matrix comes about.
    pub origin: Origin,
    /// A given matrix, the alphabet, and the gap costs for the statistics.
    pub scores: Scores,
    /// Scores to a bit, for a matrix that is worked out.
    pub per_bit: Option<f64>,
    /// The decimals of such a matrix.
    pub digits: u32,
    /// Write the statistics in place of the matrix.
    pub statistics: bool,
    /// The result.
    pub output: PathBuf,
    /// Counts the bytes read.
    pub meter: Meter,
}

impl Describe {
    /// Runs the job.
    pub fn run(&self) -> Result<Report> {
        let inputs: Vec<&Path> = match &self.origin {
            Origin::Given => self.scores.file().into_iter().collect(),
            Origin::Pam { chain, .. } => chain.as_deref().into_iter().collect(),
            Origin::Counted { files, .. } => files.iter().map(PathBuf::as_path).collect(),
        };
        let extensions: &[&str] = if self.statistics { &["tsv", "csv"] } else { &["txt", "mat"] };
        let (mut table, mut report) =
            (Destination::file(&self.output).open(&inputs, extensions)?, Report::default());
        let alphabet = self.scores.alphabet.clone();
        let usual = || if self.scores.simple.is_some() { Alphabet::dna() } else { Alphabet::protein() };
        let matrix = self.scores.matrix(self.make(&mut report)?, &alphabet.unwrap_or_else(usual))?;
        report.summary.insert_str(0, &format!("wrote {}", matrix.name()));
        let ungapped = matrix.ungapped();
        report.warnings.extend(ungapped.is_none().then(|| {
            "the matrix has no lambda, which needs a negative expected score and some positive one".into()
        }));
        if !self.statistics {
            write!(table.output, "{matrix}")?;
            return table.finish().map(|()| report);
        }
        let aligner = self.scores.aligner(matrix, Mode::Local)?;
        let tail = Tail::of(&aligner);
        table.header(["quantity", "value"])?;
        for (quantity, value) in [
            ("expected_score", Some(aligner.matrix().expected_score())),
            ("lambda", ungapped.map(|found| found.lambda)),
            ("k", ungapped.map(|found| found.k)),
            ("entropy_bits", ungapped.map(|found| found.entropy_bits)),
            ("gap_open", Some(aligner.gaps().open)),
            ("gap_extend", Some(aligner.gaps().extend)),
            ("gapped_lambda", tail.map(|tail| tail.lambda)),
            ("gapped_k", tail.map(|tail| tail.k)),
        ] {
            table.row([quantity], [value.unwrap_or(f64::NAN)])?;
        }
        table.finish().map(|()| report)
    }

    fn make(&self, report: &mut Report) -> Result<Option<Matrix>> {
        let rounding = |usual: Rounding| Rounding {
            per_bit: self.per_bit.unwrap_or(usual.per_bit),
            digits: self.digits,
        };
        match &self.origin {
            Origin::Given => Ok(self.scores.demands()?.0),
            &Origin::Pam { distance, ref chain, kappa } => {
                let mutation = match (chain, kappa) {
                    (Some(path), _) => Mutation::new(&crate::files::chain::read_chain(path)?)
                        .map_err(|error| error.in_file(path.display()))?,
                    (None, None) if !self.scores.alphabet.as_ref().is_some_and(Alphabet::is_dna) => {
                        Mutation::dayhoff()
                    }
                    (None, kappa) => Mutation::dna(kappa.unwrap_or(1.0))?,
                };
                mutation.matrix(distance, rounding(Mutation::usual_rounding(distance))).map(Some)
            }
            Origin::Counted { files, identity, pseudocount } => {
                let mut counts = None;
                for path in files {
                    let input = Input::open_metered(path, &self.meter)?;
                    let name = input.name().to_owned();
                    for alignment in AlignmentReader::new(input, self.scores.alphabet.as_ref()) {
                        let alignment = alignment?;
                        let counts =
                            counts.get_or_insert_with(|| Substitutions::new(alignment.alphabet(), *identity));
                        counts.add(&alignment).map_err(|error| error.in_file(&name))?;
                    }
                }
                let counts = counts.ok_or_else(|| Error::usage("no alignment was given"))?;
                report.summary = format!(
                    ", from {} pairs in {}",
                    Number(counts.pairs().round()),
                    counted(counts.clusters(), "cluster")
                );
                report.warnings.extend((counts.unseen() > 0 && *pseudocount == 0.0).then(|| {
                    let pairs = counted(counts.unseen(), "pair");
                    format!("{pairs} of letters never occurred and got the lowest score; give more alignments or --pseudocount")
                }));
                counts.matrix(*pseudocount, rounding(Rounding::default())).map(Some)
            }
        }
    }
}
