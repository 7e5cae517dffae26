//! Counts of methylated reads at CpG sites, from bisulfite or nanopore sequencing.

mod formats;
mod read;
mod words;

use std::collections::HashMap;

use mendov_io::{Input, Result, excerpt};

use crate::names::respelt;

/// A CpG, with the reads of both its strands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The C of the plus strand, counted from 0. If a file names no strands and covers only the minus
    /// strand of a CpG, this is its G.
    pub position: u32,
    /// The reads with 5mC or 5hmC.
    pub methylated: u16,
    /// All reads; at least one.
    pub reads: u16,
}

impl Site {
    /// Counts above 65,535 are scaled down, and keep their ratio.
    #[inline]
    fn new(position: u32, methylated: u32, reads: u32) -> Self {
        match u16::try_from(reads) {
            Ok(reads) => Self { position, methylated: methylated as u16, reads },
            Err(_) => {
                let level = f64::from(methylated) / f64::from(reads);
                Self { position, methylated: (level * f64::from(u16::MAX)).round() as u16, reads: u16::MAX }
            }
        }
    }

    /// Adds the reads of a later site if that is the same CpG. No two CpG start under two bases apart.
    #[inline]
    fn absorb(&mut self, later: Self) -> bool {
        let is_same = later.position <= self.position.saturating_add(1);
        if is_same {
            let sum = |a: u16, b: u16| u32::from(a) + u32::from(b);
            let (methylated, reads) = (sum(self.methylated, later.methylated), sum(self.reads, later.reads));
            *self = Self::new(self.position, methylated, reads);
        }
        is_same
    }

    /// The share of reads that are methylated.
    pub fn level(self) -> f64 {
        f64::from(self.methylated) / f64::from(self.reads)
    }
}

/// The covered CpG of one record.
#[derive(Clone, Debug, PartialEq)]
pub struct Chromosome {
    /// Its id.
    pub name: String,
    /// In order, and at least two bases apart. There is at least one.
    pub sites: Vec<Site>,
}

/// The covered CpG of a genome, in eight bytes each.
///
/// ```
/// use mendov_io::Input;
/// use mendov_seq::methylation::{Methylome, Site};
///
/// let mut methylome = Methylome::read(Input::from_bytes("a.cov", "chr1 11 11 75 3 1\nchr1 12 12 50 1 1\n")?)?;
/// methylome.pool(Input::from_bytes("b.counts", "chr1 10 + CpG 0.5 4\n")?)?;
/// assert_eq!(methylome.chromosomes()[0].sites, [Site { position: 10, methylated: 6, reads: 10 }]);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Methylome {
    chromosomes: Vec<Chromosome>,
    /// By name, the index of each chromosome.
    indices: HashMap<String, usize>,
}

impl Methylome {
    /// Reads bedMethyl, Bismark's coverage or cytosine report, MethylDackel's bedGraph, dnmtools' counts,
    /// or a table headed `chrom start methylated reads`. A file without a covered CpG is an error.
    pub fn read(input: Input) -> Result<Self> {
        let mut methylome = Self::default();
        methylome.pool(input)?;
        Ok(methylome)
    }

    /// Adds the reads of a replicate, which may have another format and another order of chromosomes.
    /// It takes extra memory for one chromosome only. After an error, the counts are of no use.
    pub fn pool(&mut self, input: Input) -> Result<()> {
        let (file, known) = (input.name().to_owned(), self.chromosomes.len());
        read::read(input, self).map_err(|error| error.in_file(&file))?;
        let (old, new) = self.chromosomes.split_at(known);
        let [old, new] = [old, new].map(|part| part.iter().map(|chromosome| chromosome.name.as_str()));
        match respelt(new, old).first() {
            None => Ok(()),
            Some((new, old)) => {
                let [new, old] = [new, old].map(|name| excerpt(name.as_bytes()));
                let problem = format!("it has '{new}' where an earlier file has '{old}'; name them alike");
                Err(mendov_io::Error::new(problem).in_file(file))
            }
        }
    }

    /// In the order in which they first came.
    pub fn chromosomes(&self) -> &[Chromosome] {
        &self.chromosomes
    }

    /// Drops the chromosomes that are not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.chromosomes.retain(|chromosome| is_wanted(&chromosome.name));
        self.indices = self.chromosomes.iter().map(|chromosome| chromosome.name.clone()).zip(0..).collect();
    }

    /// The number of sites.
    pub fn site_count(&self) -> usize {
        self.chromosomes.iter().map(|chromosome| chromosome.sites.len()).sum()
    }

    /// Takes out the sites of a chromosome, for more to be appended.
    fn take(&mut self, name: &str) -> Vec<Site> {
        let index = self.indices.get(name);
        index.map(|&index| std::mem::take(&mut self.chromosomes[index].sites)).unwrap_or_default()
    }

    /// Gives them back. Those that it had and those that are new are each in order.
    fn put_back(&mut self, name: &str, mut sites: Vec<Site>) {
        if let Some(&index) = self.indices.get(name) {
            // The stable sort finds the two runs, and merges them in one pass.
            sites.sort_by_key(|site| site.position);
            sites.dedup_by(|later, earlier| earlier.absorb(*later));
            sites.shrink_to_fit();
            self.chromosomes[index].sites = sites;
        } else if !sites.is_empty() {
            sites.shrink_to_fit();
            self.indices.insert(name.into(), self.chromosomes.len());
            self.chromosomes.push(Chromosome { name: name.into(), sites });
        }
    }
}
