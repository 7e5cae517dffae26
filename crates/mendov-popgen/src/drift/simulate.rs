//! Simulated populations.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use mendov_io::{Error, Result};
use mendov_prob::random::{Stream, cumulative, draw, stream};
use mendov_runtime::ordered_map;
use rand::RngCore;
use rand_distr::{Binomial, Distribution};

use super::fate::Moments;
use super::{Fate, Start, WrightFisher};

/// Runs that take turns, so that their table look-ups overlap.
const SIDE_BY_SIDE: usize = 8;
/// Counts whose next generation has a larger variance are drawn without a table.
const MOST_TABLED_VARIANCE: f64 = 3000.0;

/// What to simulate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Simulation {
    /// Independent populations.
    pub runs: usize,
    /// Run exactly this long, or if None until loss or fixation.
    pub generations: Option<u64>,
    /// Seeds the runs. Each has its own stream, so threads change nothing.
    pub seed: u64,
}

/// The end of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Simulated {
    /// Copies of the allele.
    pub count: usize,
    /// Generations that passed.
    pub generations: u64,
}

/// Walker's alias table for one count: a draw is one random number and one look-up.
struct Alias {
    first: usize,
    /// The share of each column that is its own, out of 2^48, above the column that has the rest.
    columns: Vec<u64>,
}

impl Alias {
    fn new(first: usize, probabilities: &[f64]) -> Self {
        let mut shares: Vec<f64> = probabilities.iter().map(|p| p * probabilities.len() as f64).collect();
        let mut columns: Vec<u64> = (0..shares.len() as u64).collect();
        let (mut small, mut large): (Vec<usize>, Vec<usize>) =
            (0..shares.len()).partition(|&i| shares[i] < 1.0);
        while let (Some(poor), Some(&rich)) = (small.pop(), large.last()) {
            columns[poor] = ((shares[poor] * (1_u64 << 48) as f64) as u64) << 16 | rich as u64;
            shares[rich] -= 1.0 - shares[poor];
            small.extend(large.pop_if(|rich| shares[*rich] < 1.0));
        }
        Self { first, columns }
    }

    #[inline]
    fn draw(&self, rng: &mut Stream) -> usize {
        let scaled = u128::from(rng.next_u64()) * self.columns.len() as u128;
        let (column, entry) = ((scaled >> 64) as usize, self.columns[(scaled >> 64) as usize]);
        self.first
            + std::hint::select_unpredictable(
                (scaled as u64) < entry & !0xffff,
                column,
                entry as usize & 0xffff,
            )
    }
}

struct Breeder<'a> {
    model: &'a WrightFisher,
    simulation: Simulation,
    start: &'a Start,
    start_sums: Vec<f64>,
    /// For the lowest counts; made when first needed.
    tables: Vec<OnceLock<Option<Alias>>>,
    /// A run that has not ended by now practically never will.
    patience: u64,
}

impl<'a> Breeder<'a> {
    fn new(model: &'a WrightFisher, start: &'a Start, simulation: Simulation) -> Result<Self> {
        model.check(start)?;
        // A table repays its making only after many draws.
        let tabled = if simulation.runs >= 100 {
            (model.copies + 1).min(4 * MOST_TABLED_VARIANCE as usize)
        } else {
            0
        };
        let (tables, patience) =
            ((0..tabled).map(|_| OnceLock::new()).collect(), 10_000_000 + 200 * model.copies as u64);
        Ok(Self {
            model,
            simulation,
            start,
            start_sums: cumulative(start.iter().map(|entry| entry.1)),
            tables,
            patience,
        })
    }

    fn begin(&self, run: usize) -> (Simulated, Stream) {
        let mut rng = stream(self.simulation.seed, run as u64);
        (Simulated { count: self.start[draw(&self.start_sums, &mut rng)].0, generations: 0 }, rng)
    }

    #[inline]
    fn is_over(&self, state: &Simulated) -> bool {
        let (lost, fixed) = (state.count == 0, state.count == self.model.copies);
        match self.simulation.generations {
            Some(last) => {
                state.generations == last
                    || (lost && self.model.towards == 0.0)
                    || (fixed && self.model.away == 0.0)
            }
            None => lost || fixed,
        }
    }

    #[inline]
    fn breed(&self, state: &mut Simulated, rng: &mut Stream) {
        let count = state.count;
        let make = || {
            let [p, q] = self.model.next_shares(count);
            let row = (self.model.copies as f64 * p * q <= MOST_TABLED_VARIANCE)
                .then(|| self.model.row(count, [usize::MAX, 0], 1e-15))?;
            Some(Alias::new(row.first, &row.values))
        };
        state.count = match self.tables.get(count).and_then(|table| table.get_or_init(make).as_ref()) {
            Some(table) => table.draw(rng),
            None => self.draw_directly(count, rng),
        };
        state.generations += 1;
    }

    fn draw_directly(&self, count: usize, rng: &mut Stream) -> usize {
        Binomial::new(self.model.copies as u64, self.model.next_shares(count)[0].min(1.0))
            .expect("a probability")
            .sample(rng) as usize
    }

    fn finish(&self, runs: std::ops::Range<usize>) -> Result<Vec<Simulated>> {
        let (mut ends, mut waiting) = (
            vec![Simulated::default(); runs.len()],
            runs.clone().map(|run| (run - runs.start, self.begin(run))),
        );
        let mut active: Vec<_> = waiting.by_ref().take(SIDE_BY_SIDE).collect();
        while !active.is_empty() {
            mendov_runtime::check_interrupt();
            let mut lane = 0;
            while let Some((index, (state, rng))) = active.get_mut(lane) {
                if !self.is_over(state) {
                    self.breed(state, rng);
                    if state.generations > self.patience && self.simulation.generations.is_none() {
                        return Err(Error::new(format_args!(
                            "a run still had both alleles after {} generations; give `generations`, or leave out `simulate`",
                            self.patience
                        )));
                    }
                    lane += 1;
                    continue;
                }
                ends[*index] = *state;
                match waiting.next() {
                    Some(next) => active[lane] = next,
                    None => drop(active.swap_remove(lane)),
                }
            }
        }
        Ok(ends)
    }
}

impl WrightFisher {
    /// Simulates on rayon's threads, and shows `visit` the end of each run in order.
    pub fn simulate(
        &self,
        start: &Start,
        simulation: Simulation,
        mut visit: impl FnMut(Simulated) + Send,
    ) -> Result<()> {
        let (breeder, size) =
            (Breeder::new(self, start, simulation)?, (simulation.runs / 64).clamp(SIDE_BY_SIDE, 4096));
        let job = |(): &mut (), job: usize| breeder.finish(job * size..simulation.runs.min((job + 1) * size));
        ordered_map(
            simulation.runs.div_ceil(size),
            || (),
            job,
            |ends| {
                ends.into_iter().for_each(&mut visit);
                Ok(())
            },
        )
    }

    /// Loss and fixation, estimated from runs that go on until one of them.
    pub fn simulated_fates(&self, start: &Start, runs: usize, seed: u64) -> Result<[Fate; 2]> {
        let mut moments = [Moments::default(); 2];
        let simulation = Simulation { runs, generations: None, seed };
        self.simulate(start, simulation, |end| moments[usize::from(end.count > 0)].add(end.generations))?;
        Ok(moments.map(|moments| moments.fate(runs)))
    }

    /// The share of the runs that end in each count.
    pub fn simulated_distribution(
        &self,
        start: &Start,
        simulation: Simulation,
    ) -> Result<BTreeMap<usize, f64>> {
        let mut shares = BTreeMap::new();
        self.simulate(start, simulation, |end| *shares.entry(end.count).or_insert(0.0) += 1.0)?;
        shares.values_mut().for_each(|share| *share /= simulation.runs as f64);
        Ok(shares)
    }

    /// The course of the first `runs` runs of that simulation, each thinned to about 1,000 points.
    pub fn trajectories(
        &self,
        start: &Start,
        simulation: Simulation,
        runs: usize,
    ) -> Result<Vec<Vec<Simulated>>> {
        let breeder = Breeder::new(self, start, simulation)?;
        let follow = |run| {
            let (mut state, mut rng) = breeder.begin(run);
            let (mut points, mut every) = (Vec::new(), 1);
            while !breeder.is_over(&state)
                && state.generations < simulation.generations.unwrap_or(breeder.patience)
            {
                mendov_runtime::check_interrupt();
                points.extend((state.generations % every == 0).then_some(state));
                if points.len() > 1000 {
                    every *= 2;
                    points.retain(|point: &Simulated| point.generations.is_multiple_of(every));
                }
                breeder.breed(&mut state, &mut rng);
            }
            points.push(state);
            points
        };
        Ok((0..runs.min(simulation.runs)).map(follow).collect())
    }
}
