//! Runs of homozygosity: stretches where a person's two chromosomes are copies of one ancestor's.
//!
//! A hidden chain along the chromosome is inside a run or outside. Outside, genotypes have
//! Hardy-Weinberg proportions; inside, a person has one allele twice, but for errors.
//!
//! | Step | File |
//! |---|---|
//! | Each site's allele frequencies give the evidence of each genotype | `sites.rs` |
//! | Sites are gathered by chromosome, and their order is checked | `search.rs` |
//! | They are held until the chromosome is complete | `held.rs` |
//! | Each site's evidence is discounted by its r² with its neighbours | `linkage.rs` |
//! | Neighbouring sites form a block, whose evidence is limited by its length | `blocks.rs` |
//! | The engine gives each person's posterior in each block | `decode.rs` |
//! | Blocks that are likely inside form runs, whose ends are then placed between sites | `runs.rs` |

mod blocks;
mod decode;
mod held;
mod linkage;
mod map;
mod runs;
mod search;
mod sites;
mod workers;

use std::ops::Range;

pub use map::GeneticMap;
pub use search::Search;

use crate::calls::Reassigned;

/// The model, and which runs to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// The share of calls that are wrong.
    pub error_rate: f64,
    /// Sites whose other alleles than the commonest have less than this together are not used.
    pub min_maf: f64,
    /// The bases that can give one unit of log odds for a run, however many sites they hold. With a
    /// map, they are fewer where recombination is faster than the chromosome's mean.
    pub ld_length: u64,
    /// No run crosses more bases than this without a call. None suits it to the density of the sites.
    pub max_gap: Option<u64>,
    /// In bases.
    pub min_length: u64,
    /// From 0 to 1.
    pub min_confidence: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            error_rate: 0.001,
            min_maf: 0.01,
            ld_length: 6000,
            max_gap: None,
            min_length: 0,
            min_confidence: 0.0,
        }
    }
}

/// One run of one person.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Its place in [`Found::chromosomes`].
    pub chromosome: usize,
    /// Counted from 0.
    pub bases: Range<u64>,
    /// The sites that were used, and where the person has a call.
    pub sites: usize,
    /// The mean posterior probability.
    pub confidence: f64,
}

/// What was found in one person.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Person {
    /// In the order of the genome.
    pub runs: Vec<Run>,
    /// The bases of the autosomes where a run could have been found: those between calls, less the gaps.
    pub covered: u64,
}

impl Person {
    /// Whether the runs fill nearly all that is covered, and that is too long for chance.
    fn is_homozygous_throughout(&self) -> bool {
        const TOO_LONG: u64 = 5_000_000;
        let bases: u64 = self.runs.iter().map(|run| run.bases.end - run.bases.start).sum();
        bases >= TOO_LONG && bases as f64 >= 0.9 * self.covered as f64
    }
}

/// A chromosome that was searched.
#[derive(Clone, Debug, PartialEq)]
pub struct Chromosome {
    /// As the file has it.
    pub name: String,
    /// False for X and Z.
    pub is_autosome: bool,
    /// The stretches between its gaps. Those of different groups overlap.
    pub covered: Vec<Range<u64>>,
}

/// The result of a [`Search`].
#[derive(Clone, Debug, Default)]
pub struct Found {
    /// In the order of the files.
    pub chromosomes: Vec<Chromosome>,
    /// One for each sample of the cohort. Those in no group have nothing.
    pub people: Vec<Person>,
    /// What became of the sites.
    pub sites: SiteCounts,
    /// The X and Z chromosomes on which people of unknown sex were left out.
    pub lacking_sexes: Vec<String>,
    /// The chromosomes that were taken for autosomes for want of any sign of X or Z, though runs fill them
    /// in many people, as they fill X in males.
    pub like_x: Vec<String>,
    /// The chromosomes that a map was given for in vain: it lacks them, or all their sites lie beyond it.
    pub unmapped: Vec<String>,
    /// Where the calls overturned a chromosome's name.
    pub reassigned: Vec<Reassigned>,
}

/// What became of the sites that were wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SiteCounts {
    /// All of them.
    pub read: usize,
    /// Those without a chromosome or a position.
    pub unplaced: usize,
    /// Those whose INFO field did not give a frequency for each ALT allele.
    pub without_frequency: usize,
    /// Those that vary enough in some group.
    pub used: usize,
}

impl SiteCounts {
    fn add(&mut self, other: Self) {
        self.read += other.read;
        self.unplaced += other.unplaced;
        self.without_frequency += other.without_frequency;
        self.used += other.used;
    }
}
