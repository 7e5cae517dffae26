//! Genotype counts at one locus.

/// How many people have each genotype, and how many haploid calls show each allele.
///
/// ```
/// let counts = mendov_popgen::hwe::Counts::of_genotypes(&[25, 50, 25]).unwrap();
/// assert_eq!((counts.frequencies(), counts.inbreeding()), (vec![0.5, 0.5], 0.0));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Counts {
    /// In the order of VCF: AA, AB, BB, AC, BC, CC, …
    pub(crate) genotypes: Vec<u64>,
    pub(crate) haploid: Vec<u64>,
}

/// The place of a genotype in the order AA, AB, BB, AC, BC, CC, …
#[inline]
pub(crate) fn place(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// The two alleles of each genotype, in the order used throughout: AA, AB, BB, AC, BC, CC, ….
pub fn pairs(alleles: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..alleles).flat_map(|b| (0..=b).map(move |a| (a, b)))
}

impl Counts {
    /// Tests keep six digits up to this many people.
    pub const MOST_PEOPLE: u64 = 100_000_000;

    /// No calls yet.
    pub fn new(alleles: usize) -> Self {
        Self { genotypes: vec![0; place(0, alleles)], haploid: vec![0; alleles] }
    }

    /// From counts in the order AA, AB, BB, AC, BC, CC, …. None if they are not 3, 6, 10, ….
    pub fn of_genotypes(genotypes: &[u64]) -> Option<Self> {
        let alleles = (2 * genotypes.len()).isqrt();
        (alleles > 1 && place(0, alleles) == genotypes.len())
            .then(|| Self { genotypes: genotypes.to_vec(), haploid: vec![0; alleles] })
    }

    #[inline]
    pub(crate) fn reset(&mut self, alleles: usize) {
        if let (2, [aa, ab, bb], [a, b]) = (alleles, &mut self.genotypes[..], &mut self.haploid[..]) {
            [*aa, *ab, *bb, *a, *b] = [0; 5];
        } else {
            *self = Self::new(alleles);
        }
    }

    /// Counts more people with the alleles `a` and `b`.
    #[inline]
    pub fn add(&mut self, a: usize, b: usize, people: u64) {
        self.genotypes[place(a, b)] += people;
    }

    /// Counts more people with the one copy `a`.
    #[inline]
    pub fn add_haploid(&mut self, a: usize, people: u64) {
        self.haploid[a] += people;
    }

    /// The number of alleles, seen or not.
    #[inline]
    pub fn alleles(&self) -> usize {
        self.haploid.len()
    }

    /// The people with the alleles `a` and `b`.
    #[inline]
    pub fn genotype(&self, a: usize, b: usize) -> u64 {
        self.genotypes[place(a, b)]
    }

    /// The haploid calls of each allele.
    #[inline]
    pub fn haploid(&self) -> &[u64] {
        &self.haploid
    }

    /// The diploid people.
    #[inline]
    pub fn people(&self) -> u64 {
        self.genotypes.iter().sum()
    }

    /// The people with two different alleles.
    #[inline]
    pub fn heterozygotes(&self) -> u64 {
        self.people() - (0..self.alleles()).map(|a| self.genotype(a, a)).sum::<u64>()
    }

    /// The diploid people with no, one and two copies of alleles other than the first.
    #[inline]
    pub fn pooled(&self) -> [u64; 3] {
        let het = (1..self.alleles()).map(|b| self.genotype(0, b)).sum();
        [self.genotypes[0], het, self.people() - self.genotypes[0] - het]
    }

    /// The copies of an allele in diploid people.
    #[inline]
    pub fn diploid_copies(&self, a: usize) -> u64 {
        self.genotype(a, a) + (0..self.alleles()).map(|b| self.genotype(a, b)).sum::<u64>()
    }

    pub(super) fn copies(&self, males: &[u64]) -> Vec<u64> {
        (0..self.alleles()).map(|a| self.diploid_copies(a) + males.get(a).unwrap_or(&0)).collect()
    }

    /// The share of each allele. A haploid call is one copy.
    pub fn frequencies(&self) -> Vec<f64> {
        let copies = self.copies(&self.haploid);
        let all = copies.iter().sum::<u64>() as f64;
        copies.iter().map(|&n| n as f64 / all).collect()
    }

    /// The heterozygotes that equilibrium expects among the diploid people: `n (1 - Σ p²)`.
    #[inline]
    pub fn expected_heterozygotes(&self) -> f64 {
        let all = 2 * self.people();
        let unlike = |a| self.diploid_copies(a) * (all - self.diploid_copies(a));
        (0..self.alleles()).map(unlike).sum::<u64>() as f64 / (2 * all).max(1) as f64
    }

    /// The diploid people whom equilibrium expects to lack the commonest allele. Below about one, an
    /// exact test has so few outcomes that its p-value is nearly always 1.
    pub fn expected_without_commonest(&self) -> f64 {
        let all = 2 * self.people();
        let others = all - (0..self.alleles()).map(|a| self.diploid_copies(a)).max().unwrap_or(0);
        (others as f64).powi(2) / (2 * all).max(1) as f64
    }

    /// Wright's F: one less observed over expected heterozygotes. NaN without variation.
    #[inline]
    pub fn inbreeding(&self) -> f64 {
        1.0 - self.heterozygotes() as f64 / self.expected_heterozygotes()
    }
}
