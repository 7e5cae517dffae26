//! The four kinds of methylation, and their fit to a sample.

use mendov_hmm::{Engine, Error, Family, Graph, Measurements, Numbers, Table};
use mendov_seq::methylation::Site;

use super::counts::{self, Reads};
use super::depleted;

pub(super) const UNMETHYLATED: usize = 0;
const METHYLATED: usize = 1;
/// A few hundred bases of low or mixed methylation, as at an enhancer.
const DIP: usize = 2;
pub(super) const PARTLY: usize = 3;
pub(super) const STATES: usize = 4;

/// The mean bases in one state before a change to another. All but the way into a dip are fixed: left
/// free, the partly methylated state shrinks until it is a second kind of dip.
const BASES_TO_CHANGE: [[f64; STATES]; STATES] = [
    [f64::INFINITY, 1e4, 3500.0, 5e4],
    [1e5, f64::INFINITY, 1e4, 1e6],
    [3e4, 300.0, f64::INFINITY, 3e6],
    [1e5, 2e5, 1e9, f64::INFINITY],
];
const START: [f64; STATES] = [0.05, 0.7, 0.05, 0.2];

/// The fit sees pieces of this many sites, spread evenly over the genome…
const PIECE: usize = 1024;
/// …and at least this many of them, or one in this many.
const FEWEST_PIECES: usize = 64;
const PIECES_FOR_EACH: usize = 32;
const PASSES: usize = 8;

/// How methylation is spread over the sites of a state: a beta distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// The share of reads that are methylated.
    pub mean: f64,
    /// α + β. The larger it is, the more alike the sites are.
    pub concentration: f64,
}

impl Level {
    /// By the method of moments, from the expected sites with each pair of counts. A few reads'
    /// worth of `usual` stand in for a state that the sample lacks.
    fn estimate(sites: impl Iterator<Item = f64> + Clone, usual: Self) -> Self {
        const PRIOR_READS: f64 = 200.0;
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            let terms = counts::pairs().zip(sites.clone());
            terms.map(|((methylated, reads), sites)| sites * term(methylated, reads)).sum::<f64>()
        };
        let reads = sum(&|_, reads| reads);
        let mean = (sum(&|methylated, _| methylated) + PRIOR_READS * usual.mean) / (reads + PRIOR_READS);
        // The correlation between two reads of one site is 1 / (concentration + 1).
        let excess =
            sum(&|methylated, reads| (methylated - reads * mean).powi(2)) / (mean * (1.0 - mean)) - reads;
        let correlation = (excess + PRIOR_READS / (usual.concentration + 1.0))
            / (sum(&|_, reads| reads * (reads - 1.0)) + PRIOR_READS);
        Self { mean, concentration: 1.0 / correlation.clamp(0.01, 0.33) - 1.0 }
    }

    fn within(self, [lowest, highest]: [f64; 2]) -> Self {
        Self { mean: self.mean.clamp(lowest, highest), ..self }
    }
}

/// A hidden Markov model of a methylome, with beta-binomial counts and transitions from base to base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Landscape {
    /// In islands.
    pub unmethylated: Level,
    /// In most of a genome.
    pub methylated: Level,
    /// In long, partly methylated domains.
    pub partly: Level,
    /// The chance that a dip begins at a methylated base.
    pub dip_rate: f64,
    /// The dips for each unmethylated region. The deepest of them look like short islands.
    pub dips_for_each_island: f64,
}

impl Landscape {
    /// That of a mammal's tissue, and the start of a fit.
    pub const USUAL: Self = Self {
        unmethylated: Level { mean: 0.04, concentration: 15.0 },
        methylated: Level { mean: 0.85, concentration: 8.0 },
        partly: Level { mean: 0.47, concentration: 3.0 },
        dip_rate: 1.0 / BASES_TO_CHANGE[METHYLATED][DIP],
        dips_for_each_island: 10.0,
    };
    const DIPS: Level = Level { mean: 0.4, concentration: 2.0 };

    /// Fits the levels and the rate of dips to the sites of some chromosomes.
    pub fn fit(chromosomes: &[&[Site]]) -> Result<Self, Error> {
        let all: Vec<&[Site]> = chromosomes.iter().flat_map(|sites| sites.chunks(PIECE)).collect();
        let sites: usize = chromosomes.iter().map(|sites| sites.len()).sum();
        let stride = (sites / (PIECE * FEWEST_PIECES)).clamp(1, PIECES_FOR_EACH);
        // A depleted domain would draw the level of islands to its own.
        let pieces: Vec<&[Site]> =
            all.into_iter().step_by(stride).filter(|piece| !depleted::has_any(piece)).collect();
        let (spacing, mut fitted) = (counts::spacing(&pieces)?, Self::USUAL);
        for _ in 0..PASSES {
            let (graph, data) = (fitted.graph()?, Reads::new(&pieces, fitted.table()?));
            let counts = Engine::new(&graph, &data)?.with_spacing(&spacing)?.expected_counts()?;
            fitted = Self::estimate(&counts.rows, &graph.as_matrix(&counts.edges));
        }
        Ok(fitted)
    }

    /// The limits on the means keep each state from taking another's place.
    fn estimate(rows: &[f64], changes: &[f64]) -> Self {
        let level =
            |state: usize, usual| Level::estimate(rows[state..].iter().step_by(STATES).copied(), usual);
        let changes = changes.as_chunks::<STATES>().0;
        let dips = changes[METHYLATED][DIP] + 1.0;
        let islands = changes[METHYLATED..].iter().map(|from| from[UNMETHYLATED]).sum::<f64>() + 1.0;
        let (unmethylated, usual) = (level(UNMETHYLATED, Self::USUAL.unmethylated), Self::USUAL);
        Self {
            unmethylated: unmethylated.within([0.001, 0.3]),
            methylated: level(METHYLATED, usual.methylated).within([0.6, 0.999]),
            partly: Level { mean: level(PARTLY, usual.partly).mean, ..usual.partly }
                .within([0.2 + unmethylated.mean.min(0.3), 0.6]),
            dip_rate: dips / (changes[METHYLATED][METHYLATED] + 1.0 / usual.dip_rate),
            dips_for_each_island: dips / islands,
        }
    }

    pub(super) fn graph(&self) -> Result<Graph, Error> {
        let mut rates = BASES_TO_CHANGE.map(|from| from.map(f64::recip));
        rates[METHYLATED][DIP] = self.dip_rate;
        for (state, from) in rates.iter_mut().enumerate() {
            from[state] = 1.0 - from.iter().sum::<f64>();
        }
        Graph::dense(&START, rates.as_flattened())
    }

    /// The sites as input for the engine, with the depleted domains among them.
    pub(super) fn reads<'a>(&self, chromosomes: &'a [&'a [Site]]) -> Result<Reads<'a>, Error> {
        let mut reads = Reads::new(chromosomes, self.table()?);
        let windows = chromosomes.iter().map(|sites| depleted::find(sites, self.unmethylated.mean));
        reads.set_depleted(windows, |level| self.depleted_to(level).table())?;
        Ok(reads)
    }

    /// An island must stand out from its domain, so the lower that is, the lower and more even is the island.
    fn depleted_to(self, level: f64) -> Self {
        let Level { mean, concentration } = self.unmethylated;
        Self {
            unmethylated: Level {
                mean: mean * level / Self::USUAL.partly.mean,
                concentration: 2.0 * concentration,
            },
            // Near zero, a flat beta distribution would have nearly all its weight at zero, as islands do.
            partly: Level { mean: level, concentration: self.partly.concentration.max(0.5 / level) },
            ..self
        }
    }

    fn table(&self) -> Result<Table, Error> {
        let values: Vec<f64> = counts::pairs().flat_map(<[f64; 2]>::from).collect();
        let rows = values.len() / 2;
        let levels = [self.unmethylated, self.methylated, Self::DIPS, self.partly];
        let parameters = levels.map(|level| [level.mean, level.concentration]);
        let pairs = Numbers::new(2, values, &[rows])?;
        Ok(Measurements::new(&pairs, &[Family::BetaBinomial], parameters.as_flattened())?.tabulate().0)
    }
}
