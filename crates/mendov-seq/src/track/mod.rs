//! A value or a label a base, as runs in which equal neighbours are merged.
//!
//! Threads turn values into [`Piece`]s with an [`Encoder`]; one [`Writer`] joins them in order.

#[cfg(feature = "bigwig")]
mod bigwig;
mod changes;
mod encoder;
mod kept;

use changes::Change;
pub use encoder::{Decimals, Encoder, Labels, Piece, Place, Scale};
use encoder::{Middle, Run};
pub use kept::Kept;
use mendov_io::{Dialect, Error, Finish, Finished, Result, Row, Sink, Text, TextBuffer};

/// Bases that share a value: a line of bedGraph.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Interval {
    /// The record.
    pub chrom: Text,
    /// The first base, counted from 0.
    pub start: usize,
    /// The base after the last.
    pub end: usize,
    /// The rounded value.
    pub value: f64,
}

/// Bases that share a label: a line of BED.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Segment {
    /// The record.
    pub chrom: Text,
    /// The first base, counted from 0.
    pub start: usize,
    /// The base after the last.
    pub end: usize,
    /// The label.
    pub label: Text,
    /// Which of a record's paths this is, counted from 1. It is a column only if there are several.
    pub path: usize,
}

/// What takes runs in place of rows: bigWig, which needs each record's length, or memory.
trait Binary: Send {
    fn check_records(&self, count: &mut dyn FnMut() -> Result<usize>) -> Result<()>;
    fn start_record(&mut self, id: &str, length: usize) -> Result<()>;
    fn write(&mut self, changes: &[Change], per_unit: f64) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<Finished>;
}

/// Where a track of values goes: to a sink for its rows, or to bigWig. By default it is not wanted.
#[derive(Default)]
pub struct Track {
    rows: Sink<Interval>,
    binary: Option<Box<dyn Binary>>,
}

impl From<Sink<Interval>> for Track {
    fn from(rows: Sink<Interval>) -> Self {
        Self { rows, binary: None }
    }
}

impl Track {
    /// Values times `10^places` must be smaller than this.
    pub const LARGEST_SCALED: f64 = 2e15;

    /// Writes bigWig.
    #[cfg(feature = "bigwig")]
    pub fn bigwig(output: mendov_io::Output) -> Result<Self> {
        Ok(Self { rows: Sink::default(), binary: Some(Box::new(bigwig::BigWig::new(output)?)) })
    }

    /// Keeps the runs packed, as a [`Kept`], which [`Finish::finish`] gives.
    pub fn kept() -> Self {
        Self { rows: Sink::default(), binary: Some(Box::new(Kept::default())) }
    }

    /// Whether anything is done with the values.
    pub fn is_wanted(&self) -> bool {
        self.rows.is_wanted() || self.binary.is_some()
    }

    /// Refuses, before any work is done, more records than the format holds. `count` gives the number
    /// that are not empty, and is called only if the format has a limit.
    pub fn check_records(&self, mut count: impl FnMut() -> Result<usize>) -> Result<()> {
        self.binary.as_ref().map_or(Ok(()), |binary| binary.check_records(&mut count))
    }

    /// The rows of a track that was made from [`Sink::collect`].
    pub fn into_rows(self) -> Vec<Interval> {
        self.rows.into_rows()
    }
}

impl Finish for Track {
    fn finish(self) -> Result<Finished> {
        self.binary.map_or_else(|| self.rows.finish(), Binary::finish)
    }
}

/// Joins the pieces of records.
///
/// ```
/// use mendov_io::Sink;
/// use mendov_seq::track::{Place, Track, Writer};
///
/// let mut track = Track::from(Sink::collect());
/// let mut writer = Writer::of_values(&mut track, 2)?;
/// writer.start_record("x", 3)?;
/// writer.write(writer.encoder().encode(Place::part("x", 0), &[0.501, 0.499, 1.0]))?;
/// writer.close()?;
/// let runs: Vec<_> = track.into_rows().iter().map(|run| (run.end, run.value)).collect();
/// assert_eq!(runs, [(2, 0.5), (3, 1.0)]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Writer<'a, S: Scale> {
    rows: &'a mut Sink<S::Row>,
    /// With the levels in a value of 1.
    binary: Option<(&'a mut Box<dyn Binary>, f64)>,
    encoder: Encoder<S>,
    id: String,
    open: Option<Run>,
}

impl<'a> Writer<'a, Decimals> {
    /// Rounds values to `places` decimals, at most [`TextBuffer::MOST_PLACES`].
    pub fn of_values(track: &'a mut Track, places: u32) -> Result<Self> {
        if places > TextBuffer::MOST_PLACES {
            let most = TextBuffer::MOST_PLACES;
            return Err(Error::usage(format_args!("a track has at most {most} decimal places")));
        }
        let scale = Decimals::new(places);
        let encoder = Encoder { scale, empty: track.binary.is_none().then(|| track.rows.batch()) };
        let binary = track.binary.as_mut().map(|binary| (binary, scale.per_unit));
        Ok(Self { rows: &mut track.rows, binary, encoder, id: String::new(), open: None })
    }
}

impl<'a> Writer<'a, Labels> {
    /// Takes one path for each record, whose levels are indices of `labels`.
    pub fn of_labels(rows: &'a mut Sink<Segment>, labels: &[String]) -> Self {
        rows.omit(&["path"]);
        let mut empty = rows.batch();
        let scale = Labels::new(labels, empty.tabbed_text().map_or(Dialect::Tsv, |(dialect, _)| dialect));
        Self {
            rows,
            binary: None,
            encoder: Encoder { scale, empty: Some(empty) },
            id: String::new(),
            open: None,
        }
    }
}

impl<S: Scale> Writer<'_, S> {
    /// The encoder whose pieces this writer takes.
    pub fn encoder(&self) -> Encoder<S> {
        self.encoder.clone()
    }

    /// Says that the pieces to come belong to a record of this id and whole length.
    pub fn start_record(&mut self, id: &str, length: usize) -> Result<()> {
        self.close()?;
        id.clone_into(&mut self.id);
        self.binary.iter_mut().try_for_each(|(binary, _)| binary.start_record(id, length))
    }

    /// Adds the next piece of the record.
    pub fn write(&mut self, piece: Piece<S>) -> Result<()> {
        if let Some(mut first) = piece.first {
            match self.open {
                Some(open) if open.end == first.start && open.level == first.level => {
                    first.start = open.start
                }
                _ => self.close()?,
            }
            self.open = Some(first);
        }
        if matches!(&piece.middle, Middle::Changes(changes) if changes.is_empty()) {
            return Ok(());
        }
        self.close()?;
        self.open = piece.last;
        match piece.middle {
            Middle::Rows(batch) => self.rows.append(batch),
            Middle::Changes(changes) => self.emit(&changes),
        }
    }

    /// Ends the last run. It must follow the last piece.
    pub fn close(&mut self) -> Result<()> {
        let Some(Run { start, end, level }) = self.open.take() else { return Ok(()) };
        self.emit(&[Change { position: start, level }, Change { position: end, level }])
    }

    fn emit(&mut self, changes: &[Change]) -> Result<()> {
        match &mut self.binary {
            Some((binary, per_unit)) => binary.write(changes, *per_unit),
            None => self.rows.fill(|batch| self.encoder.push(&self.id, changes, batch)),
        }
    }
}
