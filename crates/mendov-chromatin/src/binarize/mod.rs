//! From reads, peaks or tracks to a call for each mark in each bin, by ChromHMM's rules.

mod bam;
mod bed;
mod depths;
mod poisson;
mod tally;
mod track;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use depths::Depths;
use mendov_hmm::Patterns;
use mendov_io::{Error, Meter, Result, TextBuffer, excerpt};
use mendov_runtime::{check_interrupt, check_memory, ordered_map};
use poisson::{Test, windows};
use tally::Pooled;

use crate::marks::Rows;
use crate::{Assembly, Design, Experiment, Values, listed};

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

/// A mark's files and its control's, as places among those that were pooled.
struct Places {
    mark: usize,
    control: Option<usize>,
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
        check_memory(2.0 * bins, "counting the reads").map_err(|problem| {
            Error::new(format_args!("{problem}; give a wider `bin`")).in_file(&sizes.file)
        })?;
        meter.start(Some(design.0.len() as u64));
        let mut warnings = Vec::new();
        for (cell, experiments) in &design.0 {
            let experiments: Vec<Option<&Experiment>> =
                marks.iter().map(|mark| experiments.get(mark)).collect();
            let mut pools = Pools::read(self, &experiments, sizes)?;
            warnings.extend(pools.pooled.iter_mut().flat_map(|pooled| std::mem::take(&mut pooled.warnings)));
            let chromosomes = pools.chromosomes(cell, sizes, &mut warnings)?;
            let mut tests = pools.tests(self, &chromosomes, sizes);
            for chromosome in chromosomes {
                check_interrupt();
                let (chrom, length) = &sizes.chromosomes()[chromosome];
                let bins = length / self.bin;
                let columns = pools.columns(chromosome, bins, &mut tests);
                visit(Binned { cell, chrom, bins, marks, columns, values: self.values })?;
            }
            meter.advance(1);
        }
        let mut seen = BTreeSet::new();
        warnings.retain(|warning| seen.insert(warning.clone()));
        Ok(warnings)
    }
}

/// The reads of one cell type.
struct Pools {
    pooled: Vec<Pooled>,
    /// For each mark that it has.
    places: Vec<Option<Places>>,
}

impl Pools {
    /// A control that marks share is read once.
    fn read(settings: &Binarizer, experiments: &[Option<&Experiment>], sizes: &Assembly) -> Result<Self> {
        let mut sets: Vec<&BTreeSet<PathBuf>> = Vec::new();
        let mut place = |files| {
            sets.iter().position(|known| *known == files).unwrap_or_else(|| {
                sets.push(files);
                sets.len() - 1
            })
        };
        let mut places = Vec::new();
        for experiment in experiments {
            places.push(experiment.map(|Experiment { files, controls }| Places {
                mark: place(files),
                control: (!controls.is_empty()).then(|| place(controls)),
            }));
        }
        let mut pooled = Vec::new();
        let keep = |pool| {
            pooled.push(pool);
            Ok(())
        };
        ordered_map(sets.len(), || (), |(), set| settings.pool(sets[set], sizes), keep)?;

        for Places { mark, control } in places.iter_mut().flatten() {
            let name =
                |set: usize| sets[set].first().map(|path| path.display().to_string()).unwrap_or_default();
            if settings.values == Values::Counts && pooled[*mark].is_called {
                return Err(Error::new("`counts` needs reads, and these are peaks").in_file(name(*mark)));
            } else if settings.values == Values::Counts || pooled[*mark].is_called {
                if let Some(unused) = control.take() {
                    pooled[unused]
                        .warnings
                        .push(format!("{}: this control is not used, since nothing is tested", name(unused)));
                }
            } else if let Some(control) = control.filter(|&control| pooled[control].is_called) {
                return Err(
                    Error::new("a control must hold reads, and these are peaks").in_file(name(control))
                );
            }
        }
        Ok(Self { pooled, places })
    }

    /// Those with a read of some mark and, if there are controls, of some control.
    fn chromosomes(&self, cell: &str, sizes: &Assembly, warnings: &mut Vec<String>) -> Result<Vec<usize>> {
        let marks: Vec<usize> = self.places.iter().flatten().map(|places| places.mark).collect();
        let controls: Vec<usize> = self.places.iter().flatten().filter_map(|places| places.control).collect();
        let has_reads = |pools: &[usize], chromosome: usize| {
            pools.iter().any(|&pool| self.pooled[pool].chromosomes[chromosome].total > 0)
        };
        let (kept, uncontrolled): (Vec<usize>, Vec<usize>) = (0..sizes.chromosomes().len())
            .filter(|&chromosome| has_reads(&marks, chromosome))
            .partition(|&chromosome| controls.is_empty() || has_reads(&controls, chromosome));
        let cell = excerpt(cell.as_bytes());
        if kept.is_empty() {
            let what = if uncontrolled.is_empty() {
                "a read or a call of any mark"
            } else {
                "reads of both a mark and a control"
            };
            return Err(Error::new(format_args!("in the cell type '{cell}', no chromosome has {what}")));
        } else if !uncontrolled.is_empty() {
            let names = listed(uncontrolled.iter().map(|&chromosome| &sizes.chromosomes()[chromosome].0));
            warnings.push(format!(
                "the cell type '{cell}' has no control reads on {names}, so it has no calls there"
            ));
        }
        Ok(kept)
    }

    /// For each mark that needs one, a test whose expected reads add up to its reads on these chromosomes.
    fn tests<'a>(
        &self,
        settings: &'a Binarizer,
        chromosomes: &[usize],
        sizes: &Assembly,
    ) -> Vec<Option<Test<'a>>> {
        let bins = |chromosome: usize| sizes.chromosomes()[chromosome].1 / settings.bin;
        let weight = |control: Option<usize>, chromosome: usize| match control {
            Some(control) => {
                windows(&self.pooled[control].chromosomes[chromosome].load(bins(chromosome))).sum()
            }
            None => bins(chromosome) as u64,
        };
        let mut weights = BTreeMap::new();
        let mut test = |&Places { mark, control }: &Places| {
            let is_tested = settings.values == Values::Calls && !self.pooled[mark].is_called;
            is_tested.then(|| {
                let reads = chromosomes
                    .iter()
                    .map(|&chromosome| self.pooled[mark].chromosomes[chromosome].total)
                    .sum();
                let all_weights = || chromosomes.iter().map(|&chromosome| weight(control, chromosome)).sum();
                Test::new(settings, reads, *weights.entry(control).or_insert_with(all_weights))
            })
        };
        self.places.iter().map(|places| places.as_ref().and_then(&mut test)).collect()
    }

    fn columns(&self, chromosome: usize, bins: usize, tests: &mut [Option<Test<'_>>]) -> Vec<Option<Depths>> {
        let load = |pool: usize| self.pooled[pool].chromosomes[chromosome].load(bins);
        let column = |(places, test): (&Option<Places>, &mut Option<Test<'_>>)| {
            let Places { mark, control } = places.as_ref()?;
            Some(match test {
                Some(test) => test.calls(&load(*mark), control.map(load).as_ref()),
                None => load(*mark),
            })
        };
        self.places.iter().zip(tests).map(column).collect()
    }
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
    pub(crate) fn patterns(&self) -> Result<Patterns> {
        let mut rows = Rows::new(self.marks.len(), (0..self.marks.len()).collect(), self.values);
        self.write_rows(&mut |lines| {
            lines[..lines.len() - 1].split(|&byte| byte == b'\n').try_for_each(|line| rows.push(line))
        })?;
        rows.finish()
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
