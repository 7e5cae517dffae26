//! One file of intervals, on its way to becoming a column.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use mendov_io::table::is_total;
use mendov_io::{Error, Result};

use super::bins::Binner;
use super::cells::Cells;
use super::open::Opened;
use super::{Aggregate, Grid, Reading, Rows, bigwig, text};

const ORDER: &str = "sort the file, as `sort -k1,1 -k2,2n` does";

/// What a track has of one record.
pub(super) struct Part {
    pub id: String,
    /// From its first base to its last, within the region.
    pub span: Range<usize>,
    /// The end of the span, or of the region if the record has more beyond it.
    pub reach: usize,
    /// Where its last interval starts.
    pub last_start: usize,
    /// One for each interval, or for each bin from that of the first base on.
    pub values: Vec<f64>,
    /// Without bins, the intervals.
    pub grid: Grid,
    /// With bins, the last of them, which waits to hear where the record ends.
    pub binner: Option<Binner>,
}

/// Takes an interval's record, its bases and its value.
pub type Visit<'a> = dyn FnMut(&str, Range<usize>, f64) -> Result<()> + Send + 'a;

pub(super) struct Track<'a> {
    reading: &'a Reading,
    /// Gets the intervals, if they are not to be kept.
    visit: Option<Box<Visit<'a>>>,
    pub file: String,
    pub parts: Vec<Part>,
    /// The records' lengths, if the format gives them.
    pub lengths: HashMap<String, usize>,
    /// The first record, even outside the region.
    pub first_id: Option<String>,
    pub least: f64,
    pub first_gap: Option<(String, Range<usize>)>,
    widths: Widths,
    seen: HashSet<String>,
    current: Option<Current>,
}

/// The record that is being read.
struct Current {
    id: String,
    last: Range<usize>,
    wanted: Range<usize>,
    has_part: bool,
}

/// The widths of the intervals. The last of a record is left out, as its end may cut it short.
#[derive(Default)]
struct Widths {
    narrowest: usize,
    widest: usize,
    /// Their greatest common divisor.
    divisor: usize,
    count: usize,
    bases: usize,
}

impl Widths {
    #[inline]
    fn add(&mut self, width: usize) {
        self.narrowest = if self.count == 0 { width } else { self.narrowest.min(width) };
        self.widest = self.widest.max(width);
        (self.count, self.bases) = (self.count + 1, self.bases.saturating_add(width));
        let mut rest = if width == self.divisor { 0 } else { width };
        while rest != 0 {
            (self.divisor, rest) = (rest, self.divisor % rest);
        }
    }

    /// Whether each is a whole number of the narrowest, and rows for them would lose over 1% of those.
    fn look_merged(&self) -> bool {
        self.count > 0
            && self.divisor == self.narrowest
            && self.bases / self.divisor > self.count + self.count / 100
    }
}

impl<'a> Track<'a> {
    pub fn read(opened: Opened, reading: &'a Reading, visit: Option<Box<Visit<'a>>>) -> Result<Self> {
        let mut track = Self {
            reading,
            visit,
            file: opened.name().into(),
            parts: Vec::new(),
            lengths: HashMap::default(),
            first_id: None,
            least: f64::INFINITY,
            first_gap: None,
            widths: Widths::default(),
            seen: HashSet::default(),
            current: None,
        };
        let cells = Cells::new(&reading.columns.missing);
        let read = match opened {
            Opened::BigWig(input) => bigwig::read(input, &cells, &mut track),
            Opened::Lines(input) => text::read_lines(input, &cells, &mut track),
            Opened::BedGraph(mut reader) => text::read_rows(&mut reader, &cells, &mut track),
            Opened::Table(..) => {
                Err(Error::new("this is a table, and the first file is a track; give one kind"))
            }
        };
        read.and_then(|()| track.check_widths()).map_err(|error| error.in_file(&track.file))?;
        Ok(track)
    }

    /// The bases of a record that matter: those of the region, widened to whole bins.
    pub fn wanted(&self, id: &str) -> Option<Range<usize>> {
        let Some(region) = &self.reading.region else { return Some(0..usize::MAX) };
        let Range { start, end } = region.range_in(id)?;
        let width = if let Rows::Bins(binning) = self.reading.rows { binning.width } else { 1 };
        Some(start - start % width..end.checked_next_multiple_of(width).unwrap_or(usize::MAX))
    }

    /// Whether the file knows the record of the region, with or without values there.
    pub fn has_wanted_record(&self) -> bool {
        self.seen.iter().chain(self.lengths.keys()).any(|id| self.wanted(id).is_some())
    }

    /// Takes the next interval.
    #[inline]
    pub fn add(&mut self, id: &str, bases: Range<usize>, value: f64) -> Result<()> {
        let Range { start, end } = bases;
        let refuse =
            |problem: &str| Error::new(format_args!("the interval {start}-{end} {problem}")).in_record(id);
        if start >= end {
            return Err(refuse("has no bases; its end must lie after its start"));
        }
        let current = match &mut self.current {
            Some(current) if current.id == id => {
                let last = std::mem::replace(&mut current.last, bases.clone());
                if end <= last.start {
                    return Err(refuse(&format!("comes after {}-{}; {ORDER}", last.start, last.end)));
                } else if start < last.end {
                    return Err(refuse(&format!(
                        "overlaps {}-{}; give each base one value",
                        last.start, last.end
                    )));
                } else if last.end < start && self.first_gap.is_none() {
                    self.first_gap = Some((id.into(), last.end..start));
                }
                self.widths.add(last.len());
                current
            }
            _ => {
                if is_total(id) {
                    return Err(Error::new("this row seems to sum up the others; remove it, or rename it"));
                } else if !self.seen.insert(id.into()) {
                    return Err(refuse(&format!("is apart from the others of its record; {ORDER}")));
                }
                self.first_id.get_or_insert_with(|| id.into());
                let wanted = self.wanted(id).unwrap_or_default();
                self.current.insert(Current { id: id.into(), last: bases.clone(), wanted, has_part: false })
            }
        };
        if let Some(visit) = &mut self.visit {
            return visit(id, bases, value);
        }
        self.least = self.least.min(value);
        let inside = start.max(current.wanted.start)..end.min(current.wanted.end);
        if inside.is_empty() {
            if let Some(part) = self.parts.last_mut().filter(|_| current.has_part) {
                part.reach = current.wanted.end;
            }
            return Ok(());
        }
        let binning = if let Rows::Bins(binning) = self.reading.rows { Some(binning) } else { None };
        if !std::mem::replace(&mut current.has_part, true) {
            let binner = binning.map(|binning| Binner::new(binning, inside.start));
            let (values, grid) = Default::default();
            self.parts.push(Part {
                id: id.into(),
                span: inside.clone(),
                reach: 0,
                last_start: start,
                values,
                grid,
                binner,
            });
        }
        let part = self.parts.last_mut().expect("the record has a part");
        (part.span.end, part.reach, part.last_start) = (inside.end, inside.end, start);
        if let Some(binner) = &mut part.binner {
            return binner.add(inside, value, &mut part.values).map_err(|error| error.in_record(id));
        }
        part.grid.push(bases);
        part.values.push(value);
        Ok(())
    }

    /// Programs join neighbours that have one value. Such a run must not count as one observation.
    fn check_widths(&self) -> Result<()> {
        let Widths { narrowest, widest, .. } = self.widths;
        let advice = match self.reading.rows {
            Rows::Unmerged if self.widths.look_merged() => {
                let hint =
                    if narrowest > 1 { format!(" ({narrowest} would undo that)") } else { String::new() };
                format!("give `bin`{hint}, or `per_interval` if each is one observation")
            }
            Rows::Bins(binning) if binning.aggregate == Aggregate::Sum && narrowest < widest => {
                "a sum would count each run once, so choose another `aggregate`".into()
            }
            _ => return Ok(()),
        };
        Err(Error::new(format_args!(
            "the intervals have from {narrowest} to {widest} bases, as when neighbours of one value are merged; {advice}"
        )))
    }

    /// Says that rows stand for unequal stretches, unless the user has.
    pub fn warning(&self) -> Option<String> {
        let Widths { narrowest, widest, .. } = self.widths;
        (self.reading.rows == Rows::Unmerged && narrowest < widest).then(|| {
            format!(
                "{}: each interval is one observation, though they have from {narrowest} to {widest} bases; give `bin` for even steps, or `per_interval` if this is meant",
                self.file
            )
        })
    }
}
