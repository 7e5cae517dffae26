//! Where numbers come from.

use mendov_io::{Bytes, Error, Origin, Result};
use mendov_seq::signal::{Aggregate, Binning, Reading, Rows, Signals};

use super::{Records, Source};
use crate::options::{Options, choices};

/// How bedGraph, wiggle and bigWig become a model's positions.
#[derive(Clone, Debug, PartialEq, Options)]
pub struct TrackOptions {
    /// Make each bin of N bases one position; without it, each interval is one position
    #[option(range = 1..=1e12, heading = "Tracks")]
    pub bin: Option<usize>,
    /// What a bin holds
    #[option(default = "mean", requires = "bin", heading = "Tracks")]
    pub aggregate: Aggregate,
    /// What a base counts as if no interval covers it; by default missing
    #[option(heading = "Tracks")]
    pub uncovered: Option<Uncovered>,
    /// Take each interval as one position, even if their widths differ
    #[option(conflicts = "bin", heading = "Tracks")]
    pub per_interval: bool,
}

choices!(Aggregate {
    "mean" => Mean: "The mean over its bases",
    "rounded" => Rounded: "That mean as a whole number, for coverage",
    "sum" => Sum: "The sum over its intervals, for reads counted in smaller bins",
    "max" => Max: "The largest value",
});

/// What a base is that no interval covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Uncovered {
    /// It has no value.
    Missing,
    /// Its value is 0.
    Zero,
}

choices!(Uncovered { "missing" => Missing, "zero|0" => Zero });

impl TrackOptions {
    fn rows(&self) -> Result<Rows> {
        self.check()?;
        let is_uncovered_zero = self.uncovered == Some(Uncovered::Zero);
        match self.bin {
            Some(width) => Ok(Rows::Bins(Binning { width, aggregate: self.aggregate, is_uncovered_zero })),
            None if is_uncovered_zero => {
                Err(Error::usage("`uncovered` zero needs `bin`, to make positions of a gap"))
            }
            None => Ok(if self.per_interval { Rows::Intervals } else { Rows::Unmerged }),
        }
    }
}

impl Source {
    /// The same source with a job's options for tracks, if it was given any.
    pub fn with_tracks(self, tracks: TrackOptions) -> Self {
        if tracks == TrackOptions::default() { self } else { Self { tracks, ..self } }
    }

    /// All of the input as numbers: the `wanted` columns, or if there are none its own.
    pub fn read_numbers(&self, wanted: Vec<String>) -> Result<Signals> {
        let (columns, region) = (self.table.declared(), self.region.clone());
        let reading = Reading { columns, wanted, region, rows: self.tracks.rows()? };
        match (&self.sequences, &self.seq) {
            (Records::Numbers(signals), _) => signals.read_as(&reading),
            (Records::Supplied(values), _) => {
                Err(Error::new("these are letters, and the model is one over numbers").in_file(&values.name))
            }
            (_, Some(text)) => Signals::read(&[typed(text, reading.wanted.len())], &reading, &self.meter),
            (Records::Files(files), _) if files.is_empty() => {
                Err(Error::usage("no data was given; name a table, or bedGraph, wiggle or bigWig files"))
            }
            (Records::Files(files), _) => Signals::read(files, &reading, &self.meter),
        }
    }
}

/// Numbers that were typed as an option: the values of one position after those of another.
fn typed(text: &str, width: usize) -> Origin {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | ';');
    let values: Vec<&str> = text.split(is_separator).filter(|value| !value.is_empty()).collect();
    let lines: String = values.chunks(width.max(1)).map(|row| row.join("\t") + "\n").collect();
    Origin::Table("`seq`".into(), Bytes::new(lines), mendov_io::table::Frame::Bare)
}
