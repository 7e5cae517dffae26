//! `mendov mcmc`.

use mendov_io::table::Columns;
use mendov_io::{Error, Meter, Origin, Result};
use mendov_mcmc::format::{self, Contents, Log, Selection, coda};
use rayon::prelude::*;

use super::{Destination, FigureOptions, Job, Outputs, Report, jobs};
use crate::options::{Argument, Kind, Options, Paths, Value};
use crate::verbs::mcmc::{diagnose, ising};

jobs! { "diagnose" => Diagnose, "ising" => Ising }

/// Draws in a file or in memory. Unlike a [`Given`](super::Given), these are used up, and so never copied.
#[derive(Debug)]
pub enum Draws {
    /// A log, a table, or a chain or index of CODA.
    File(Origin),
    /// They are at hand.
    Value(Log),
}

impl Argument for Draws {
    fn kind() -> Kind {
        Origin::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.object().map(Self::Value).or_else(|value| Origin::parse(value).map(Self::File))
    }

    fn add_paths(&self, paths: &mut Paths) {
        if let Self::File(file) = self {
            file.add_paths(paths);
        }
    }
}

/// Check whether saved chains have mixed, by R-hat and effective sample size (ESS)
///
/// Reads Stan's CSV, logs of BEAST, MrBayes, RevBayes and PhyloBayes, CODA, and plain tables: one
/// chain a file, or several under a column named chain. Warm-up draws that Stan saved are left out.
#[derive(Debug, Options)]
#[option(example = "mendov mcmc diagnose run1.p run2.p --plot mixing.png")]
pub struct Diagnose {
    /// Files of draws, plain or compressed; - reads standard input
    #[option(positional, required, value = "FILES")]
    pub draws: Vec<Draws>,
    /// Report only these parameters; a name such as theta also stands for its parts, such as theta.1
    #[option(value = "NAME,…", alias = "columns")]
    pub parameters: Vec<String>,
    /// Leave out these parameters
    #[option(value = "NAME,…")]
    pub exclude: Vec<String>,
    /// Rows with the same value in this column form one chain; by default "chain"
    #[option(value = "COLUMN")]
    pub id_column: Option<String>,
    /// Sort the rows of each chain by this column
    #[option(value = "COLUMN")]
    pub time_column: Option<String>,
    /// What stands for no value; by default NA and the like
    #[option(value = "TEXT", hyphens)]
    pub missing: Option<String>,
    /// The burn-in and the limits.
    #[option(flatten)]
    pub options: diagnose::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw traces and ranks of the eight worst parameters, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
    /// Counts the files read.
    #[option(hidden)]
    pub meter: Meter,
}

impl Job for Diagnose {
    type Summary = diagnose::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<diagnose::Summary>> {
        let Self { parameters: data, id_column: id, time_column: time, missing, exclude, .. } = self;
        let selection = Selection { columns: Columns { data, id, time, missing: missing.into() }, exclude };
        outputs.with_plot(&self.output, self.figure.canvas(&self.plot)?, |rows, plot| {
            diagnose::run(read_logs(self.draws, &selection, &self.meter)?, &self.options, rows, plot)
        })
    }
}

fn read_logs(inputs: Vec<Draws>, selection: &Selection, meter: &Meter) -> Result<Vec<Log>> {
    meter.start(Some(inputs.len() as u64));
    let read = |input| match input {
        Draws::Value(log) => Ok((None, Contents::Log(log.select(selection)))),
        Draws::File(file) => format::read(file.open()?, selection).map(|contents| (Some(file), contents)),
    };
    let contents: Vec<_> = inputs.into_par_iter().map(read).inspect(|_| meter.advance(1)).collect();
    let contents = contents.into_iter().collect::<Result<Vec<_>>>()?;
    let indexes: Vec<_> = contents.iter().filter_map(|(_, contents)| contents.as_index().cloned()).collect();
    let (has_draws, mut logs) = (indexes.len() < contents.len(), Vec::new());
    for (file, contents) in contents {
        let file = file.unwrap_or_default();
        match (contents, &indexes[..]) {
            (Contents::Log(log), _) => logs.push(log),
            (Contents::CodaChain(chain), [index]) => logs.push(chain.named(index)?.select(selection)),
            (Contents::CodaChain(chain), _) => {
                logs.push(chain.named(&index_beside(&file)?)?.select(selection))
            }
            (Contents::CodaIndex(_), _) if has_draws => {}
            _ => {
                return Err(
                    Error::new("this is a CODA index; give the chains' files too").in_file(file.name())
                );
            }
        }
    }
    selection.check(&logs).map(|()| logs)
}

fn index_beside(chain: &Origin) -> Result<coda::Index> {
    let mut candidates = chain.path().into_iter().flat_map(|path| {
        let names = coda::index_names(&path.file_name().unwrap_or_default().to_string_lossy());
        names.into_iter().map(|name| path.with_file_name(name))
    });
    let Some(file) = candidates.find(|path| path.is_file()).map(Origin::File) else {
        let problem = "this could be a CODA chain, or numbered draws of one parameter; give the CODA index as \
                       another file, or pass `time_column` 1";
        return Err(Error::new(problem).in_file(chain.name()));
    };
    format::read(file.open()?, &Selection::default())?.as_index().cloned().ok_or_else(|| {
        Error::new("a CODA index needs rows of a name, a first row and a last row").in_file(file.name())
    })
}

/// Sample the Ising model on a square lattice
///
/// Gives the energy e and magnetisation m per site, the specific heat N var(e) / T² and the susceptibility
/// N var(|m|) / T, or in a field N var(m) / T, for N sites. Each has its standard error and R-hat.
#[derive(Debug, Options)]
#[option(example = "mendov mcmc ising --size 64 --temperature 1.5:3.5:0.25 --sweeps 10000")]
pub struct Ising {
    /// The model and its chains.
    #[option(flatten)]
    pub options: ising::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Also write every draw, as a table for mcmc diagnose
    pub trace: Destination,
    /// Draw the last lattice, or curves over the temperatures, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Ising {
    type Summary = ising::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<ising::Summary>> {
        let (estimates, trace) = (self.output.table()?, self.trace.table()?);
        let mut sinks = ising::Sinks { estimates, trace, plot: self.figure.canvas(&self.plot)? };
        let report = ising::run(&self.options, &mut sinks)?;
        outputs.add("output", sinks.estimates)?;
        outputs.add("trace", sinks.trace)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}
