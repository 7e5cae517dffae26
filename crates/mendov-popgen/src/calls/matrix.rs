//! Genotypes held in memory, from the formats that list people first and name their alleles.

use mendov_io::Result;

use super::site::{Call, Calls, Site, check_alleles};

/// The longest such file.
pub(super) const MOST_BYTES: u64 = 1 << 30;

/// A line that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    /// Without spaces around it.
    pub text: &'a str,
}

pub(super) fn lines(text: &str) -> Vec<Line<'_>> {
    let all = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    all.map(|(text, number)| Line { number, text: text.trim() })
        .filter(|line| !line.text.is_empty())
        .collect()
}

/// One locus, filled person by person.
pub(super) struct Locus {
    name: String,
    pub chrom: String,
    pub position: u64,
    /// Each allele's name and copies, in the order in which they came.
    alleles: Vec<(String, usize)>,
    calls: Vec<Call>,
}

impl Locus {
    /// A locus without a place in the genome.
    pub fn new(name: &str) -> Self {
        let name = name.replace(char::is_control, " ");
        Self { name, chrom: ".".into(), position: 0, alleles: Vec::new(), calls: Vec::new() }
    }

    /// Adds the next person's copies, with None for one that is missing.
    pub fn push(&mut self, copies: &[Option<&str>]) -> Result<()> {
        let mut number = |name: &str| {
            let known = self.alleles.iter().position(|allele| allele.0 == name);
            let number = known.unwrap_or(self.alleles.len());
            if known.is_none() {
                check_alleles(number + 1)?;
                self.alleles.push((name.to_owned(), 0));
            }
            self.alleles[number].1 += 1;
            Ok(number)
        };
        let call = Call::of(copies.iter().map(|copy| copy.map(&mut number).transpose()), Site::MOST_ALLELES)?;
        self.calls.push(call);
        Ok(())
    }

    /// Fills `calls`, and returns the alleles' names from the commonest down.
    fn ranked(&self, calls: &mut Calls) -> Vec<&str> {
        let mut order: Vec<usize> = (0..self.alleles.len()).collect();
        order.sort_by_key(|&allele| (std::cmp::Reverse(self.alleles[allele].1), &self.alleles[allele].0));
        let mut ranks = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&allele, rank)| ranks[allele] = rank);
        let rank = |allele: u16| ranks[usize::from(allele)];
        calls.reset(self.calls.len());
        for (sample, &call) in self.calls.iter().enumerate() {
            let ranked = match call {
                Call::Haploid(a) => Call::Haploid(rank(a)),
                Call::Half(a) => Call::Half(rank(a)),
                Call::Diploid(a, b) => Call::Diploid(rank(a), rank(b)),
                Call::Missing | Call::Polyploid => call,
            };
            calls.set(sample, ranked);
        }
        order.iter().map(|&allele| &*self.alleles[allele].0).collect()
    }
}

/// The loci of a file.
pub(super) struct Matrix(pub Vec<Locus>);

impl Matrix {
    /// Visits each locus. Its commonest allele stands as the reference.
    pub fn scan<B: Default + Send>(
        &self,
        visit: impl Fn(&mut B, &Site<'_>) -> Result<()> + Sync,
        consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let work = |calls: &mut Calls, place: usize| {
            let (locus, mut batch) = (&self.0[place], B::default());
            let names = locus.ranked(calls);
            let alternates = if names.len() > 1 { names[1..].join(",") } else { ".".into() };
            let site = Site {
                chrom: locus.chrom.as_bytes(),
                position: locus.position,
                id: locus.name.as_bytes(),
                reference: names.first().unwrap_or(&".").as_bytes(),
                alternates: alternates.as_bytes(),
                alleles: names.len().max(1),
                calls,
                row: b"",
                info: b"",
                number: place as u64 + 1,
            };
            visit(&mut batch, &site).map(|()| batch)
        };
        mendov_runtime::ordered_map(self.0.len(), Calls::default, work, consume)
    }
}
