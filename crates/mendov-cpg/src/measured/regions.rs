//! From the posterior of each site to islands and domains.

use std::ops::Range;

use mendov_hmm::{Engine, Error, Functions, TileValues};
use mendov_seq::methylation::Site;

use super::Landscape;
use super::counts;
use super::landscape::{PARTLY, STATES, UNMETHYLATED};

/// An island has at least this many sites, and no more bases than this without one.
const FEWEST_SITES: usize = 4;
const WIDEST_GAP_IN_ISLAND: u32 = 1000;
/// Each this many sites make it e times less likely that a region is only a deep dip.
const SITES_IN_DIP: f64 = 11.0;
/// A domain is at least this long, and goes on across shorter stretches of anything else.
const SHORTEST_DOMAIN: usize = 50_000;
const WIDEST_GAP_IN_DOMAIN: u32 = 20_000;
/// The sites that the engine takes at once, unless one chromosome has more.
const BATCH: usize = 1 << 21;

/// Consecutive sites of a chromosome.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// Their indices.
    pub sites: Range<usize>,
    /// From the first one's C to the last one's G; 0-based and half-open.
    pub bases: Range<usize>,
    /// From 0 to 1.
    pub confidence: f64,
}

/// What a chromosome has, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segments {
    /// Every unmethylated region, whatever its confidence.
    pub islands: Vec<Region>,
    /// The partly methylated domains. Islands may lie in them.
    pub domains: Vec<Region>,
}

/// Sites that are more likely in a state than not, with the sum and the largest of their posteriors.
#[derive(Clone)]
struct Run {
    sites: Range<usize>,
    sum: f64,
    top: f64,
}

impl Run {
    fn take_in(&mut self, later: &Self) {
        (self.sites.end, self.sum, self.top) =
            (later.sites.end, self.sum + later.sum, self.top.max(later.top));
    }

    fn region(&self, all: &[Site], confidence: f64) -> Region {
        let bases = all[self.sites.start].position as usize..all[self.sites.end - 1].position as usize + 2;
        Region { sites: self.sites.clone(), bases, confidence }
    }
}

/// The runs of islands and of domains on one chromosome.
#[derive(Clone, Default)]
struct Runs {
    islands: Vec<Run>,
    domains: Vec<Run>,
}

impl Runs {
    /// `posteriors` are those of an island, of a domain and of neither, from the site `first` on.
    fn of(all: &[Site], first: usize, posteriors: &[f64]) -> Self {
        let mut runs = Self::default();
        for (site, &[island, domain, _]) in (first..).zip(posteriors.as_chunks().0) {
            let alone = |posterior| Run { sites: site..site + 1, sum: posterior, top: posterior };
            if island > 0.5 {
                runs.add_island(all, alone(island));
            } else if domain > 0.5 {
                runs.add_domain(all, alone(domain));
            }
        }
        runs
    }

    fn add_island(&mut self, all: &[Site], run: Run) {
        match self.islands.last_mut() {
            Some(last)
                if last.sites.end == run.sites.start && gap(all, last, &run) <= WIDEST_GAP_IN_ISLAND =>
            {
                last.take_in(&run)
            }
            _ => self.islands.push(run),
        }
    }

    fn add_domain(&mut self, all: &[Site], run: Run) {
        match self.domains.last_mut() {
            Some(last) if gap(all, last, &run) <= WIDEST_GAP_IN_DOMAIN => last.take_in(&run),
            _ => self.domains.push(run),
        }
    }
}

fn gap(all: &[Site], earlier: &Run, later: &Run) -> u32 {
    all[later.sites.start].position - all[earlier.sites.end - 1].position
}

impl Landscape {
    /// The islands and domains of each chromosome.
    pub fn segment(&self, mut chromosomes: &[&[Site]]) -> Result<Vec<Segments>, Error> {
        let mut found = Vec::with_capacity(chromosomes.len());
        while !chromosomes.is_empty() {
            let totals = chromosomes
                .iter()
                .scan(0, |total, sites| Some(std::mem::replace(total, *total + sites.len())));
            let batch;
            (batch, chromosomes) = chromosomes.split_at(totals.take_while(|&before| before < BATCH).count());
            found.extend(self.runs(batch)?.iter().zip(batch).map(|(runs, sites)| self.judge(runs, sites)));
        }
        Ok(found)
    }

    fn runs(&self, chromosomes: &[&[Site]]) -> Result<Vec<Runs>, Error> {
        let (graph, spacing) = (self.graph()?, counts::spacing(chromosomes)?);
        let data = self.reads(chromosomes)?;
        let mut classes = [2; STATES];
        (classes[UNMETHYLATED], classes[PARTLY]) = (0, 1);
        let mut all = vec![Runs::default(); chromosomes.len()];
        let of_tile = |tile: TileValues<'_, f64>| {
            (tile.sequence, Runs::of(chromosomes[tile.sequence], tile.start, tile.values))
        };
        let add = |(chromosome, runs): (usize, Runs)| {
            let (known, sites) = (&mut all[chromosome], chromosomes[chromosome]);
            runs.islands.into_iter().for_each(|run| known.add_island(sites, run));
            runs.domains.into_iter().for_each(|run| known.add_domain(sites, run));
            Ok::<_, Error>(())
        };
        let engine = Engine::new(&graph, &data)?.with_spacing(&spacing)?;
        engine.stream_posterior(&Functions::groups(&classes), of_tile, add)?;
        Ok(all)
    }

    fn judge(&self, runs: &Runs, sites: &[Site]) -> Segments {
        let island = |run: &Run| {
            let odds_of_dip = self.dips_for_each_island * (-(run.sites.len() as f64) / SITES_IN_DIP).exp();
            run.region(sites, run.top.min(1.0) / (1.0 + odds_of_dip))
        };
        let domain = |run: &Run| run.region(sites, run.sum / run.sites.len() as f64);
        let is_domain = |region: &Region| region.bases.len() >= SHORTEST_DOMAIN && region.confidence > 0.5;
        Segments {
            islands: runs.islands.iter().filter(|run| run.sites.len() >= FEWEST_SITES).map(island).collect(),
            domains: runs.domains.iter().map(domain).filter(is_domain).collect(),
        }
    }
}
