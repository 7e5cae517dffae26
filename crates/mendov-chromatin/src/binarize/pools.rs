//! The reads of one cell type, for each mark and its control.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use foldhash::HashMap;
use mendov_io::{Error, Result, excerpt};
use mendov_runtime::ordered_map;

use super::Binarizer;
use super::depths::Depths;
use super::poisson::{PoissonTest, windows};
use super::tally::Pooled;
use crate::{Assembly, Experiment, Values, listed};

/// A mark's reads and its control's, as indices into [`Pools::pooled`].
#[derive(Clone, Copy)]
struct Sample {
    mark: usize,
    control: Option<usize>,
}

pub(super) struct Pools<'a> {
    settings: &'a Binarizer,
    sizes: &'a Assembly,
    /// As messages show it.
    cell: String,
    pooled: Vec<Pooled>,
    /// For each mark, unless the cell type lacks it.
    samples: Vec<Option<Sample>>,
    pub warnings: Vec<String>,
}

impl<'a> Pools<'a> {
    /// A control that marks share is read once.
    pub fn read(
        settings: &'a Binarizer,
        sizes: &'a Assembly,
        cell: &str,
        experiments: &[Option<&Experiment>],
    ) -> Result<Self> {
        let mut sets: Vec<&BTreeSet<PathBuf>> = Vec::new();
        let mut index_of = |files| {
            sets.iter().position(|known| *known == files).unwrap_or_else(|| {
                sets.push(files);
                sets.len() - 1
            })
        };
        let mut samples = Vec::new();
        for experiment in experiments {
            samples.push(experiment.map(|Experiment { files, controls }| Sample {
                mark: index_of(files),
                control: (!controls.is_empty()).then(|| index_of(controls)),
            }));
        }
        let (mut pooled, mut warnings) = (Vec::new(), Vec::new());
        let keep = |mut pool: Pooled| {
            warnings.append(&mut pool.warnings);
            pooled.push(pool);
            Ok::<_, Error>(())
        };
        ordered_map(sets.len(), || (), |(), set| settings.pool(sets[set], sizes), keep)?;

        let mut pools = Self { settings, sizes, cell: excerpt(cell.as_bytes()), pooled, samples, warnings };
        pools.check_kinds()?;
        Ok(pools)
    }

    /// Refuses calls where reads are needed, and drops the controls of marks that are not tested.
    fn check_kinds(&mut self) -> Result<()> {
        let are_counts = self.settings.values == Values::Counts;
        for sample in self.samples.iter_mut().flatten() {
            let mark = &self.pooled[sample.mark];
            if are_counts && mark.is_called {
                let problem = "`counts` needs reads, and these are peaks or calls";
                return Err(Error::new(problem).in_file(&mark.file));
            }
            let Some(control) = sample.control.map(|control| &self.pooled[control]) else { continue };
            if are_counts || mark.is_called {
                let reason = if are_counts { "with `counts`" } else { "for peaks or with `threshold`" };
                self.warnings.push(format!("{}: a control is not used {reason}", control.file));
                sample.control = None;
            } else if control.is_called {
                let problem = "a control must hold reads, and these are peaks or calls";
                return Err(Error::new(problem).in_file(&control.file));
            }
        }
        let expects_calls = self.settings.peaks || self.settings.threshold.is_some();
        if expects_calls && !self.pooled.iter().any(|pool| pool.is_called) {
            self.warnings.push(format!(
                "all files of the cell type '{}' were tested as reads; `peaks` is only for BED, and `threshold` for tracks",
                self.cell
            ));
        }
        Ok(())
    }

    /// Those with a read of some mark and, if there are controls, of some control.
    pub fn chromosomes(&mut self) -> Result<Vec<usize>> {
        let marks: Vec<usize> = self.samples.iter().flatten().map(|sample| sample.mark).collect();
        let controls: Vec<usize> =
            self.samples.iter().flatten().filter_map(|sample| sample.control).collect();
        let has_reads = |pools: &[usize], chromosome: usize| {
            pools.iter().any(|&pool| self.pooled[pool].chromosomes[chromosome].total > 0)
        };
        let (kept, uncontrolled): (Vec<usize>, Vec<usize>) = (0..self.sizes.chromosomes().len())
            .filter(|&chromosome| has_reads(&marks, chromosome))
            .partition(|&chromosome| controls.is_empty() || has_reads(&controls, chromosome));
        let cell = &self.cell;
        if kept.is_empty() {
            let what = if uncontrolled.is_empty() {
                "a read or a call of any mark"
            } else {
                "reads of both a mark and a control"
            };
            return Err(Error::new(format_args!("in the cell type '{cell}', no chromosome has {what}")));
        } else if !uncontrolled.is_empty() {
            let names =
                listed(uncontrolled.iter().map(|&chromosome| &self.sizes.chromosomes()[chromosome].0));
            self.warnings.push(format!(
                "the cell type '{cell}' has no control reads on {names}, so it has no calls there"
            ));
        }
        Ok(kept)
    }

    /// For each mark that needs one, a test whose expected reads add up to its reads on these chromosomes.
    pub fn tests(&self, chromosomes: &[usize]) -> Vec<Option<PoissonTest<'a>>> {
        // Marks mostly share their control and their background.
        let mut weights = HashMap::default();
        let mut tests = Vec::new();
        for sample in &self.samples {
            let is_tested = |sample: &Sample| {
                self.settings.values == Values::Calls && !self.pooled[sample.mark].is_called
            };
            tests.push(sample.filter(is_tested).map(|Sample { mark, control }| {
                let mark = &self.pooled[mark];
                let reads = chromosomes.iter().map(|&chromosome| mark.chromosomes[chromosome].total).sum();
                let weight = weights.entry((control, &mark.background)).or_insert_with(|| {
                    chromosomes
                        .iter()
                        .map(|&own| self.weight(control, own, &mark.background[own]))
                        .sum::<u64>()
                });
                PoissonTest::new(self.settings, reads, *weight)
            }));
        }
        tests
    }

    /// The sum of the weights of some bins. Without a control, each has the weight 1.
    fn weight(&self, control: Option<usize>, chromosome: usize, bins: &Range<usize>) -> u64 {
        match control {
            Some(control) => windows(&self.load(control, chromosome)).take(bins.end).skip(bins.start).sum(),
            None => bins.len() as u64,
        }
    }

    fn load(&self, pool: usize, chromosome: usize) -> Depths {
        self.pooled[pool].chromosomes[chromosome].load(self.sizes.bins(chromosome, self.settings.bin))
    }

    /// The calls or the counts of each mark on one chromosome.
    pub fn columns(&self, chromosome: usize, tests: &mut [Option<PoissonTest<'_>>]) -> Vec<Option<Depths>> {
        let load = |pool: usize| self.load(pool, chromosome);
        let column = |(sample, test): (&Option<Sample>, &mut Option<PoissonTest<'_>>)| {
            let Sample { mark, control } = (*sample)?;
            Some(match test {
                Some(test) => test.calls(&load(mark), control.map(load).as_ref()),
                None => load(mark),
            })
        };
        self.samples.iter().zip(tests).map(column).collect()
    }
}
