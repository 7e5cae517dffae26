//! `mendov chain`.

mod analysis;

use std::path::Path;
use std::sync::Arc;

use mendov_chain::{Chain, Matrix, Predictor};
use mendov_io::{Dialect, Error, Input, Result};

use super::{Destination, FigureOptions, Given, Job, Keyed, Outputs, Report, Source, Stored, jobs};
use crate::options::Options;
use crate::verbs::chain::{Solved, Start, absorb, analyze, fit, passage, sample, score, stationary, step};
use crate::verbs::{Named, Prior, Processed};

jobs! {
    "fit" => Fit,
    "score" => Score,
    "sample" => Sample,
    "step" => Step,
    "analyze|analyse" => Analyze,
    "stationary" => Stationary,
    "absorb" => Absorb,
    "passage" => Passage,
}

const DIALECTS: &[(&str, Dialect)] = &[("tsv", Dialect::Tsv), ("csv", Dialect::Csv)];

impl Stored for Matrix {
    const NAME: &str = "chain";

    fn read(input: Input) -> Result<Self> {
        Self::read(input)
    }
}

impl Given<Matrix> {
    /// Reads it as a chain.
    pub fn chain(&self) -> Result<Chain> {
        Arc::unwrap_or_clone(self.read()?).into_chain()
    }

    /// Reads it as a model of sequences.
    pub fn predictor(&self) -> Result<Predictor> {
        Arc::unwrap_or_clone(self.read()?).into_predictor()
    }

    /// Runs a verb on the chain, and names its file if it cannot be solved.
    fn solve<T>(&self, run: impl FnOnce(&Chain) -> Result<T>) -> Result<T> {
        let name = if let Self::File(file) = self { file.name() } else { Matrix::NAME.into() };
        run(&self.chain()?).map_err(|error| if error.is_usage() { error } else { error.in_file(name) })
    }
}

/// Reads a matrix, an edge list or Matrix Market.
pub fn read_chain(path: impl AsRef<Path>) -> Result<Chain> {
    Given::from(path).chain()
}

/// Reads the same as a model of sequences.
pub fn read_predictor(path: impl AsRef<Path>) -> Result<Predictor> {
    Given::from(path).predictor()
}

/// Writes a chain file, as TSV or CSV.
pub fn save_matrix(matrix: &Matrix, path: &Path) -> Result<()> {
    let Some((mut file, dialect)) = Destination::from(path).open(DIALECTS)? else { return Ok(()) };
    matrix.write(&mut file, dialect)?;
    file.commit()
}

/// Fit a chain of any order to sequences or lists of states
#[derive(Debug, Options)]
#[option(example = "mendov chain fit genome.fa --order 5 -o background.tsv")]
pub struct Fit {
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// How to fit.
    #[option(flatten)]
    pub options: fit::Options,
    /// The chain file
    #[option(default = "-")]
    pub output: Destination,
    /// Also write each transition's count and 95% interval
    pub intervals: Destination,
    /// Also write each order's log-likelihood and BIC
    pub orders: Destination,
}

impl Job for Fit {
    type Summary = fit::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<fit::Summary>> {
        let file = self.output.open(DIALECTS)?;
        let (mut intervals, mut orders) = (self.intervals.table()?, self.orders.table()?);
        let report = fit::run(&self.source, &self.options, &mut intervals, &mut orders)?;
        if let Some((mut file, dialect)) = file {
            report.summary.predictor.write(&mut file, dialect)?;
            outputs.add("output", file)?;
        } else {
            outputs.add_value("output", Matrix::from(&report.summary.predictor), None, |_, _| Ok(()))?;
        }
        outputs.add("intervals", intervals)?;
        outputs.add("orders", orders)?;
        Ok(report)
    }
}

/// Score sequences under a chain, or compare several chains
///
/// The log-likelihood counts only the letters that have a full context at the highest order among the
/// chains. With several chains, the log-odds set each against the best other one.
#[derive(Debug, Options)]
#[option(example = "mendov chain score -m plus.tsv -m minus.tsv --seq CGCG")]
pub struct Score {
    /// A chain file; give several to compare them
    #[option(short = 'm', long = "model", value = "CHAIN", required)]
    pub chains: Vec<Keyed<Matrix>>,
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// The chains' prior weights, such as 1,3; by default equal
    #[option(value = "LIST", hyphens)]
    pub prior: Option<Prior>,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Score {
    type Summary = Processed;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        let predictor = |Named { name, value }: Named<Matrix>| {
            Ok(Named { name, value: Arc::unwrap_or_clone(value).into_predictor()?.into() })
        };
        let chains: Vec<_> =
            Keyed::read_all(&self.chains)?.into_iter().map(predictor).collect::<Result<_>>()?;
        outputs.with_table(&self.output, |rows| score::run(&chains, &self.source, self.prior.as_ref(), rows))
    }
}

/// Draw random sequences from a chain
///
/// Within the name of a state, a space or comma is written as _.
#[derive(Debug, Options)]
#[option(example = "mendov chain sample weather.csv --length 30 --start sun")]
pub struct Sample {
    /// The chain file
    #[option(positional)]
    pub chain: Option<Given<Matrix>>,
    /// The chain file, in place of CHAIN
    #[option(short = 'm', value = "CHAIN", conflicts = "chain", command_only)]
    pub model: Option<Given<Matrix>>,
    /// What to draw.
    #[option(flatten)]
    pub options: sample::Options,
    /// FASTA for DNA and protein, and otherwise one sequence a line
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Sample {
    type Summary = Processed;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Processed>> {
        let chain = self.chain.or(self.model).ok_or_else(|| Error::usage("name a chain file"))?;
        let mut sequences = self.output.sequences()?;
        let report = sample::run(&chain.predictor()?, &self.options, &mut sequences)?;
        outputs.add("output", sequences)?;
        Ok(report)
    }
}

/// Give the distribution after some steps, or the matrix of those steps
#[derive(Debug, Options)]
#[option(example = "mendov chain step weather.csv --steps 7 --start sun")]
pub struct Step {
    /// Chain files; several take turns, as a chain that changes with time
    #[option(positional, required)]
    pub chain: Vec<Given<Matrix>>,
    /// How many steps to take, or inf for the long run
    #[option(value = "K", required)]
    pub steps: step::Steps,
    /// Where to start: a state, uniform, a list such as sun=0.2,rain=0.8, or a probability for each state.
    /// Without it, the result is the matrix
    #[option(hyphens)]
    pub start: Option<Start>,
    /// The table, or the chain file
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Step {
    type Summary = Solved;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Solved>> {
        let chains: Vec<_> = self.chain.iter().map(Given::chain).collect::<Result<_>>()?;
        if let Some(start) = &self.start {
            return outputs.with_table(&self.output, |rows| step::run(&chains, self.steps, start, rows));
        }
        let (file, dialect) = self.output.open(DIALECTS)?.unzip();
        let (power, report) = step::power(&chains, self.steps)?;
        let write = |matrix: &Matrix, file: &mut _| matrix.write(file, dialect.unwrap_or(Dialect::Tsv));
        outputs.add_value("output", Matrix::from(power), file, write)?;
        Ok(report)
    }
}

/// The input and output of a verb on one chain.
#[derive(Debug, Options)]
pub struct ChainFiles {
    /// The chain file: a matrix with a row for each state moved from, an edge list headed "from to
    /// probability" or "from to count", or Matrix Market
    #[option(positional, required)]
    pub chain: Given<Matrix>,
    /// The result
    #[option(default = "-")]
    pub output: Destination,
}

/// Report a chain's classes, periods, equilibrium and speed of mixing
///
/// A class is a set of states that can all reach each other, and is named after its first state. A chain
/// is primitive if it is one class of period 1. The second eigenvalue is the largest in modulus once a
/// single 1 is set aside; where it cannot be confirmed, the report has only bounds on it, or nothing.
#[derive(Debug, Options)]
#[option(example = "mendov chain analyze weather.csv --plot states.svg")]
pub struct Analyze {
    /// The chain and its report.
    #[option(flatten)]
    pub files: ChainFiles,
    /// Write JSON, as an output named FILE.json does
    #[option(command_only)]
    pub json: bool,
    /// Draw the states, coloured by class
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Analyze {
    type Summary = Solved;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Solved>> {
        let ChainFiles { chain, output } = self.files;
        let is_json =
            self.json || output.path().is_some_and(|path| mendov_io::format_extension(path) == "json");
        let (mut text, mut plot) = (output.text(&["txt", "json"])?, self.figure.canvas(&self.plot)?);
        let report = chain.solve(|chain| {
            let (found, report) = analyze::run(chain, &mut plot)?;
            match &mut text {
                Some(text) if is_json => writeln!(text, "{:#}", analysis::json(chain, &found))?,
                Some(text) => analysis::write_report(chain, &found, text)?,
                None => {}
            }
            Ok(report)
        })?;
        outputs.add("output", text)?;
        outputs.add("plot", plot)?;
        Ok(report)
    }
}

/// Find the stationary distribution of each recurrent class
///
/// Transient states, which the chain leaves for good, have no row.
#[derive(Debug, Options)]
#[option(example = "mendov chain stationary weather.csv")]
pub struct Stationary {
    /// The chain and the table.
    #[option(flatten)]
    pub files: ChainFiles,
}

impl Job for Stationary {
    type Summary = Solved;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Solved>> {
        let ChainFiles { chain, output } = self.files;
        outputs.with_table(&output, |rows| chain.solve(|chain| stationary::run(chain, rows)))
    }
}

/// Find where each transient state ends up, and how soon
///
/// There is a row for each transient state and recurrent class. The expected steps are those until any
/// such class is entered. The steps given the class are nan if it cannot be reached.
#[derive(Debug, Options)]
#[option(example = "mendov chain absorb ruin.tsv")]
pub struct Absorb {
    /// The chain and the table.
    #[option(flatten)]
    pub files: ChainFiles,
}

impl Job for Absorb {
    type Summary = Solved;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Solved>> {
        let ChainFiles { chain, output } = self.files;
        outputs.with_table(&output, |rows| chain.solve(|chain| absorb::run(chain, rows)))
    }
}

/// Find the chance and the time of first reaching some states
///
/// At least one step is taken, so a target's own row has its time of return. The expected steps are inf
/// where arrival is not certain.
#[derive(Debug, Options)]
#[option(example = "mendov chain passage weather.csv --to rain")]
pub struct Passage {
    /// The chain and the table.
    #[option(flatten)]
    pub files: ChainFiles,
    /// The states to reach; any one of them counts
    #[option(value = "STATE,…", required, hyphens)]
    pub to: Vec<String>,
}

impl Job for Passage {
    type Summary = Solved;

    fn work(self, outputs: &mut Outputs) -> Result<Report<Solved>> {
        let ChainFiles { chain, output } = self.files;
        outputs.with_table(&output, |rows| chain.solve(|chain| passage::run(chain, &self.to, rows)))
    }
}
