//! How much more of a state there is within an annotation, or near anchors, than in the whole genome.

use std::collections::BTreeMap;
use std::ops::Range;

use mendov_io::table::{Reader, Role, Row};
use mendov_io::{Error, Format, Input, Result, excerpt, parse_count};
use mendov_seq::{Strand, bed};

use crate::Assembly;
use crate::segments::Segments;

/// Sorted by start.
type ByChromosome<T> = BTreeMap<String, Vec<T>>;

fn list_of<'a, T>(all: &'a mut ByChromosome<T>, chrom: &str) -> &'a mut Vec<T> {
    if !all.contains_key(chrom) {
        all.insert(chrom.into(), Vec::new());
    }
    all.get_mut(chrom).expect("it was just made")
}

fn check_position(position: usize) -> Result<()> {
    if position as u64 > Assembly::LONGEST {
        return Err(Error::new(format_args!(
            "the position {position} is above the limit of {}",
            Assembly::LONGEST
        )));
    }
    Ok(())
}

/// Regions such as genes, with those that overlap merged.
#[derive(Clone, Debug)]
pub struct Annotation {
    /// What tables call it.
    pub name: String,
    regions: ByChromosome<Range<usize>>,
}

impl Annotation {
    /// Reads BED.
    pub fn read(name: String, input: Input) -> Result<Self> {
        let mut regions = ByChromosome::new();
        bed::read(input, |feature| {
            list_of(&mut regions, feature.chrom).push(feature.range);
            Ok(())
        })?;
        for own in regions.values_mut() {
            own.sort_unstable_by_key(|region| region.start);
            own.dedup_by(|later, kept| {
                let overlaps = later.start <= kept.end;
                if overlaps {
                    kept.end = kept.end.max(later.end);
                }
                overlaps
            });
        }
        Ok(Self { name, regions })
    }
}

/// Points with a direction, such as the starts of genes.
#[derive(Clone, Debug)]
pub struct Anchors {
    /// What tables call them.
    pub name: String,
    points: ByChromosome<(usize, Strand)>,
}

impl Anchors {
    /// Reads rows of a chromosome, a position from 0 and perhaps a strand. Of BED it takes each 5′ end.
    pub fn read(name: String, mut input: Input) -> Result<Self> {
        const NEEDED: &str = "a chromosome, a position and + or - on each line, or BED";
        input.check_format(&[Format::Bed], NEEDED)?;
        let (mut table, mut points) = (Reader::open(input)?, ByChromosome::new());
        let has_strand = |row: &Row| row.cells().any(|cell| Strand::of_sign(cell).is_some());
        table
            .find_header(|row| Role::data_if(row.cell(1).starts_with(char::is_numeric) || has_strand(row)))?;
        while let Some(row) = table.next_row()? {
            let found = || excerpt(row.cells().collect::<Vec<_>>().join(" ").as_bytes());
            let anchor = anchor(row)
                .ok_or_else(|| row.error(format_args!("found '{}'; this needs {NEEDED}", found())))?;
            check_position(anchor.0).map_err(|error| row.locate(error))?;
            list_of(&mut points, row.cell(0)).push(anchor);
        }
        Ok(Self { name, points })
    }
}

fn anchor(row: &Row) -> Option<(usize, Strand)> {
    let strand =
        |cell: &str| if ["", "."].contains(&cell) { Some(Strand::Forward) } else { Strand::of_sign(cell) };
    let start = parse_count(row.cell(1))? as usize;
    let Some(end) = parse_count(row.cell(2)) else { return Some((start, strand(row.cell(2))?)) };
    let strand = Strand::of_sign(row.cell(3)).or(strand(row.cell(5)))?;
    let last = (end as usize).checked_sub(1).filter(|&last| last >= start)?;
    Some((if strand == Strand::Forward { start } else { last }, strand))
}

/// The state of each base of one cell type.
#[derive(Clone, Debug)]
pub struct Segmentation {
    states: Vec<String>,
    segments: ByChromosome<(Range<usize>, usize)>,
    bin: usize,
}

impl Segmentation {
    /// One with these states and no segments yet.
    pub fn new(states: Vec<String>, bin: usize) -> Self {
        Self { states, segments: ByChromosome::new(), bin }
    }

    /// Adds a chromosome.
    pub fn add(&mut self, segments: &Segments<'_>) {
        self.segments.insert(segments.chrom.into(), segments.iter().collect());
    }

    /// Reads BED with a state in the fourth column. If it is in bins of `bin` bases, a chromosome's last
    /// bin counts in full, as in ChromHMM.
    pub fn read(input: Input, bin: usize) -> Result<Self> {
        let (file, mut numbers, mut segments) =
            (input.name().to_owned(), BTreeMap::new(), ByChromosome::new());
        bed::read(input, |feature| {
            let name =
                feature.name.ok_or_else(|| Error::new("a segment needs its state in the fourth column"))?;
            check_position(feature.range.end)?;
            if !numbers.contains_key(name) {
                numbers.insert(name.to_owned(), numbers.len());
            }
            if !feature.range.is_empty() {
                list_of(&mut segments, feature.chrom).push((feature.range, numbers[name]));
            }
            Ok(())
        })?;
        if segments.is_empty() {
            return Err(Error::new("there are no segments in this file").in_file(file));
        }

        let mut states: Vec<String> = numbers.keys().cloned().collect();
        states.sort_by_key(|name| number_in(name));
        let mut ranks = vec![0; states.len()];
        states.iter().enumerate().for_each(|(rank, name)| ranks[numbers[name]] = rank);
        let is_binned = segments.values().flatten().all(|(bases, _)| bases.start % bin == 0);
        for (chrom, own) in &mut segments {
            own.iter_mut().for_each(|(_, state)| *state = ranks[*state]);
            own.sort_by_key(|(bases, _)| bases.start);
            if let Some(pair) = own.windows(2).find(|pair| pair[1].0.start < pair[0].0.end) {
                let problem =
                    format!("two segments hold the base {}; give those of one cell type", pair[1].0.start);
                return Err(Error::new(problem).in_file(file).in_record(chrom));
            } else if let Some((last, _)) = own.last_mut().filter(|_| is_binned) {
                last.end = last.end.next_multiple_of(bin);
            }
        }
        Ok(Self { states, segments, bin: if is_binned { bin } else { 1 } })
    }

    /// The first chromosome's name.
    pub fn first_chrom(&self) -> &str {
        self.segments.keys().next().map_or("", String::as_str)
    }

    fn empty_enrichment(&self, columns: Vec<String>) -> Enrichment {
        let mut state_bases = vec![0; self.states.len()];
        self.segments.values().flatten().for_each(|(bases, state)| state_bases[*state] += bases.len() as u64);
        let (counts, totals) = (vec![vec![0; columns.len()]; self.states.len()], vec![0; columns.len()]);
        Enrichment { states: self.states.clone(), columns, state_bases, counts, totals }
    }

    /// The bases of each state in each annotation.
    pub fn overlap(&self, annotations: &[Annotation]) -> Enrichment {
        let mut found =
            self.empty_enrichment(annotations.iter().map(|annotation| annotation.name.clone()).collect());
        for (column, annotation) in annotations.iter().enumerate() {
            mendov_runtime::check_interrupt();
            for (chrom, regions) in &annotation.regions {
                let Some(segments) = self.segments.get(chrom) else { continue };
                for region in regions {
                    let first = segments.partition_point(|(bases, _)| bases.end <= region.start);
                    for (bases, state) in
                        segments[first..].iter().take_while(|(bases, _)| bases.start < region.end)
                    {
                        found.count(
                            *state,
                            column,
                            bases.end.min(region.end) - bases.start.max(region.start),
                        );
                    }
                }
            }
        }
        found
    }

    /// The anchors that have each state at each offset along their strand.
    pub fn neighborhood(&self, anchors: &Anchors, offsets: &[i64]) -> Enrichment {
        let mut found = self.empty_enrichment(offsets.iter().map(i64::to_string).collect());
        for (chrom, points) in &anchors.points {
            mendov_runtime::check_interrupt();
            let Some(segments) = self.segments.get(chrom) else { continue };
            for &(point, strand) in points {
                for (column, offset) in offsets.iter().enumerate() {
                    let position = point as i64 + if strand == Strand::Forward { *offset } else { -offset };
                    // As in ChromHMM, what lies less than a bin before the start is in the first bin.
                    let Ok(bin) = usize::try_from(position / self.bin as i64) else { continue };
                    let base = (position.max(0) as usize).max(bin * self.bin);
                    let segment = segments.get(segments.partition_point(|(bases, _)| bases.end <= base));
                    if let Some((_, state)) = segment.filter(|(bases, _)| bases.start <= base) {
                        found.count(*state, column, 1);
                    }
                }
            }
        }
        found
    }
}

/// The first number in a name such as `E12` or `12_Quies`. Names without one come last.
fn number_in(name: &str) -> u64 {
    let digits =
        name.trim_start_matches(['E', 'T', 'U', 'F', 'S']).split(|c: char| !c.is_ascii_digit()).next();
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(u64::MAX)
}

/// Bases or anchors by state and column, where a column is an annotation or an offset.
#[derive(Clone, Debug, PartialEq)]
pub struct Enrichment {
    /// The states' names.
    pub states: Vec<String>,
    /// The columns' names.
    pub columns: Vec<String>,
    /// The bases of each state in the whole segmentation.
    pub state_bases: Vec<u64>,
    /// For each state, what it has of each column.
    pub counts: Vec<Vec<u64>>,
    /// What all states have of each column.
    pub totals: Vec<u64>,
}

impl Enrichment {
    fn count(&mut self, state: usize, column: usize, amount: usize) {
        self.counts[state][column] += amount as u64;
        self.totals[column] += amount as u64;
    }

    /// Pools it with that of another cell type, which has the same states and columns.
    pub fn add(&mut self, other: &Self) {
        let own = self.counts.iter_mut().chain([&mut self.state_bases, &mut self.totals]).flatten();
        own.zip(other.counts.iter().chain([&other.state_bases, &other.totals]).flatten())
            .for_each(|(sum, more)| *sum += more);
    }

    /// All segmented bases.
    pub fn bases(&self) -> u64 {
        self.state_bases.iter().sum()
    }

    /// The states that have any bases.
    pub fn occurring(&self) -> impl Iterator<Item = usize> {
        (0..self.states.len()).filter(|&state| self.state_bases[state] > 0)
    }

    /// A state's share of all segmented bases.
    pub fn state_share(&self, state: usize) -> f64 {
        self.state_bases[state] as f64 / self.bases() as f64
    }

    /// A state's share of each column, over its share of the genome. NaN if either is empty.
    pub fn folds(&self, state: usize) -> impl Iterator<Item = f64> {
        let share = self.state_share(state);
        self.counts[state]
            .iter()
            .zip(&self.totals)
            .map(move |(&count, &total)| count as f64 / total as f64 / share)
    }
}
