//! From reads, peaks or tracks to a call for each mark in each bin, by ChromHMM's rules.

mod bam;
mod bed;
mod depths;
mod poisson;
mod pools;
mod tally;
mod track;

use std::collections::BTreeSet;

use depths::Depths;
use mendov_hmm::Patterns;
use mendov_io::{Error, Meter, Result, TextBuffer, excerpt};
use mendov_runtime::{check_interrupt, check_memory};
use poisson::PoissonTest;
use pools::Pools;

use crate::marks::Rows;
use crate::{Assembly, Design, Experiment, Extent, Values, listed};

/// What a pair of reads in BAM counts as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pairing {
    /// Two reads.
    Reads,
    /// One fragment, if it is a proper pair. A read with no mate is an error.
    Fragments,
    /// The same, but a read with no mate counts as a read.
    Mixed,
}

/// How to binarise. The defaults are ChromHMM's.
#[derive(Clone, Debug)]
pub struct Binarizer {
    /// The bases in a bin; at least 1.
    pub bin: usize,
    /// How far a read's 5′ end is moved along its strand.
    pub shift: usize,
    /// Whether a read counts at its centre instead.
    pub center: bool,
    /// What pairs count as.
    pub pairing: Pairing,
    /// Whether BED files hold peaks.
    pub peaks: bool,
    /// Calls a track's bins from this mean up, which is above 0, with no test.
    pub threshold: Option<f64>,
    /// The level of the test; above 0.
    pub poisson_p: f64,
    /// Whether the count that is called has a tail below that level, and not only the next count.
    pub strict: bool,
    /// A call needs this many times the expected reads.
    pub min_fold: f64,
    /// A call needs this many reads.
    pub min_reads: f64,
    /// Counts are left as they are, with no test.
    pub values: Values,
}

impl Default for Binarizer {
    fn default() -> Self {
        Self {
            bin: 200,
            shift: 100,
            center: false,
            pairing: Pairing::Reads,
            peaks: false,
            threshold: None,
            poisson_p: 1e-4,
            strict: false,
            min_fold: 0.0,
            min_reads: 0.0,
            values: Values::Calls,
        }
    }
}

/// The marks of one chromosome of one cell type.
pub struct Binned<'a> {
    /// The cell type.
    pub cell: &'a str,
    /// The chromosome.
    pub chrom: &'a str,
    /// Its whole bins.
    pub bins: usize,
    marks: &'a [String],
    /// None for a mark that the cell type lacks.
    columns: Vec<Option<Depths>>,
    values: Values,
}

impl Binarizer {
    /// Shows `visit` each chromosome on which a cell type has data, and returns the warnings.
    pub fn run(
        &self,
        design: &Design,
        marks: &[String],
        sizes: &Assembly,
        meter: &Meter,
        visit: &mut dyn FnMut(Binned<'_>) -> Result<()>,
    ) -> Result<Vec<String>> {
        let bins: f64 = sizes.chromosomes().iter().map(|(_, length)| (length / self.bin) as f64).sum();
        // A bin has a byte for its count, one for its call, and four for the mean of a track.
        check_memory(6.0 * bins, "counting the reads").map_err(|problem| {
            Error::new(format_args!("{problem}; give a wider `bin`")).in_file(&sizes.file)
        })?;
        meter.start(Some(design.0.len() as u64));
        let mut warnings = Vec::new();
        for (cell, experiments) in &design.0 {
            let experiments: Vec<Option<&Experiment>> =
                marks.iter().map(|mark| experiments.get(mark)).collect();
            let mut pools = Pools::read(self, sizes, cell, &experiments)?;
            let chromosomes = pools.chromosomes()?;
            let mut tests = pools.tests(&chromosomes);
            for chromosome in chromosomes {
                check_interrupt();
                let (chrom, bins) = (&sizes.chromosomes()[chromosome].0, sizes.bins(chromosome, self.bin));
                let columns = pools.columns(chromosome, &mut tests);
                visit(Binned { cell, chrom, bins, marks, columns, values: self.values })?;
            }
            warnings.append(&mut pools.warnings);
            warnings.extend(warn_of_uncalled(cell, marks, &tests));
            meter.advance(1);
        }
        let mut seen = BTreeSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        Ok(warnings)
    }
}

/// A mark that the test finds nowhere has too few reads, or is not what the design says.
fn warn_of_uncalled(cell: &str, marks: &[String], tests: &[Option<PoissonTest<'_>>]) -> Option<String> {
    let is_uncalled = |test: &Option<PoissonTest<'_>>| test.as_ref().is_some_and(|test| !test.has_called);
    let uncalled = marks.iter().zip(tests).filter(|(_, test)| is_uncalled(test)).map(|(mark, _)| mark);
    let (cell, uncalled) = (excerpt(cell.as_bytes()), listed(uncalled));
    (!uncalled.is_empty())
        .then(|| format!("in the cell type '{cell}', no bin has enough reads of {uncalled} for a call"))
}

impl Binned<'_> {
    /// As ChromHMM names it.
    pub fn file_name(&self) -> String {
        format!("{}_{}{}.txt", self.cell, self.chrom, self.values.tag())
    }

    /// Gives `write` the whole of its file, piece by piece.
    pub fn write(&self, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        write(format!("{}\t{}\n{}\n", self.cell, self.chrom, self.marks.join("\t")).as_bytes())?;
        self.write_rows(write)
    }

    /// The same as reading that file would give.
    pub(crate) fn patterns(&self) -> Result<(Extent, Patterns)> {
        let mut rows = Rows::new(self.marks.len(), (0..self.marks.len()).collect(), self.values);
        self.write_rows(&mut |lines| {
            lines[..lines.len() - 1].split(|&byte| byte == b'\n').try_for_each(|line| rows.push(line))
        })?;
        rows.finish(self.cell, self.chrom)
    }

    /// Each piece is some whole lines.
    fn write_rows(&self, write: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        const ROWS: usize = 8192;
        let line = format!("{}\n", vec!["2"; self.columns.len()].join("\t"));
        let (mut calls, mut counts) = (line.repeat(ROWS.min(self.bins)).into_bytes(), TextBuffer::default());
        for first in (0..self.bins).step_by(ROWS) {
            let bins = first..self.bins.min(first + ROWS);
            if self.values == Values::Counts {
                counts.clear();
                bins.for_each(|bin| self.write_counts(bin, &mut counts));
                write(counts.as_bytes())?;
                continue;
            }
            for (index, column) in self.columns.iter().enumerate() {
                let Some(column) = column else { continue };
                for (row, &count) in calls.chunks_exact_mut(line.len()).zip(&column.small[bins.clone()]) {
                    row[2 * index] = b'0' + count.min(1);
                }
            }
            write(&calls[..bins.len() * line.len()])?;
        }
        Ok(())
    }

    fn write_counts(&self, bin: usize, text: &mut TextBuffer) {
        for (index, column) in self.columns.iter().enumerate() {
            match column {
                Some(column) => text.integer(column.get(bin)),
                None => text.text("-1"),
            }
            text.byte(if index + 1 == self.columns.len() { b'\n' } else { b'\t' });
        }
    }
}
