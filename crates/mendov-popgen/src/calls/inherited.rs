//! A scan that gives each site its inheritance, in one pass over the file.
//!
//! Threads visit each site as its name presumes, and keep a copy. The results wait until later sites
//! have confirmed that. In the rare case that they overturn it, the copies are visited again.
//! The calls of a .bed are not copied, but read again when they are needed.

use std::collections::VecDeque;

use mendov_io::Result;

use super::plink::BedRows;
use super::sex_linkage::{BLOCK, Presumption, Segmenter, Sexes};
use super::stored::StoredSites;
use super::{Calls, Chromosomes, Format, Groups, Inheritance, OpenFile, Reader, Site};

/// About the most bytes of sites that wait for a verdict.
const MOST_WAITING_BYTES: usize = 32 << 20;

/// A chromosome whose calls, in whole or in part, overturned what its name presumed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reassigned {
    /// Its name.
    pub chrom: String,
    /// What the calls showed.
    pub inheritance: Inheritance,
    /// At how many sites.
    pub sites: usize,
}

/// Neighbouring sites that share a chromosome and a presumption.
struct Run<B> {
    chrom: Vec<u8>,
    presumption: Presumption,
    batch: B,
    /// Empty if the presumption is certain.
    sites: StoredSites,
}

impl<B> Run<B> {
    #[inline]
    fn goes_on_with(&self, chrom: &[u8], presumption: Presumption) -> bool {
        self.presumption == presumption && self.chrom == chrom
    }
}

/// The runs of one chromosome that wait for their verdict.
struct Waiting<'a, B> {
    chrom: Vec<u8>,
    presumption: Presumption,
    sexes: &'a Sexes,
    segmenter: Segmenter,
    /// Each run, after the number of its first site.
    runs: VecDeque<(usize, Run<B>)>,
    /// The sites that have come.
    sites: usize,
}

impl<B: Default> Waiting<'_, B> {
    fn push(&mut self, run: Run<B>, bed: &mut Option<BedRows>) -> Result<()> {
        let first = self.sites;
        self.sites += run.sites.len();
        self.runs.push_back((first, run));
        while self.segmenter.sites() + BLOCK <= self.sites {
            self.judge_up_to(self.segmenter.sites() + BLOCK, bed)?;
        }
        Ok(())
    }

    fn end(&mut self, bed: &mut Option<BedRows>) -> Result<()> {
        self.judge_up_to(self.sites, bed)?;
        self.segmenter.settle();
        Ok(())
    }

    fn judge_up_to(&mut self, end: usize, bed: &mut Option<BedRows>) -> Result<()> {
        let (mut calls, mut by_group) = (Calls::default(), Vec::new());
        self.segmenter.take(self.segmenter.sites()..end, |number| {
            let (first, run) = &self.runs[self.runs.partition_point(|(first, _)| *first <= number) - 1];
            let site = run.sites.get(number - first, &self.chrom, &mut calls, bed.as_mut())?;
            Ok(self.sexes.evidence(&site, self.presumption.inheritance(), &mut by_group))
        })
    }

    /// Hands on the runs whose sites are all settled.
    fn release(
        &mut self,
        visit: &impl Fn(&mut B, &Site<'_>, Inheritance) -> Result<()>,
        consume: &mut impl FnMut(B) -> Result<()>,
        reassigned: &mut Vec<Reassigned>,
        bed: &mut Option<BedRows>,
    ) -> Result<()> {
        let (presumed, settled) = (self.presumption.inheritance(), self.segmenter.settled());
        while self.runs.front().is_some_and(|(first, run)| first + run.sites.len() <= settled) {
            let (first, Run { mut batch, sites, .. }) = self.runs.pop_front().expect("it was just seen");
            if !self.segmenter.is_all(first..first + sites.len(), presumed) {
                let mut calls = Calls::default();
                batch = B::default();
                for place in 0..sites.len() {
                    let inheritance = self.segmenter.inheritance(first + place);
                    if inheritance != presumed {
                        count(reassigned, &self.chrom, inheritance);
                    }
                    visit(
                        &mut batch,
                        &sites.get(place, &self.chrom, &mut calls, bed.as_mut())?,
                        inheritance,
                    )?;
                }
            }
            consume(batch)?;
        }
        Ok(())
    }
}

fn count(reassigned: &mut Vec<Reassigned>, chrom: &[u8], inheritance: Inheritance) {
    let chrom = String::from_utf8_lossy(chrom);
    match reassigned.last_mut() {
        Some(last) if last.inheritance == inheritance && last.chrom == chrom => last.sites += 1,
        _ => reassigned.push(Reassigned { chrom: chrom.into_owned(), inheritance, sites: 1 }),
    }
}

impl Reader {
    /// Lets the scan pass over most sites outside the 0-based range that `wanted` gives for a chromosome,
    /// if the file is a VCF with an index. The verdicts of [`Reader::scan_inherited`] stay the same.
    pub fn narrow(&mut self, groups: &Groups, wanted: impl Fn(&str) -> Option<std::ops::Range<usize>>) {
        // With both sexes, a chromosome is judged as a whole.
        let is_judged = Sexes::new(&groups.sexes()).is_some();
        let wanted = |chrom: &str| wanted(chrom).map(|range| if is_judged { 0..usize::MAX } else { range });
        for file in &mut self.files {
            if let Format::Stream(stream) = &mut file.format
                && stream.narrow(wanted)
            {
                file.name += " (the indexed part)";
            }
        }
    }

    /// Like [`Reader::scan`], and tells `visit` each site's inheritance: what `chromosomes` say, unless
    /// the calls of the males and females in `groups` show otherwise. A site may be visited twice,
    /// and then its first batch is dropped. Verdicts depend only on the sites and their order.
    pub fn scan_inherited<B: Default + Send>(
        self,
        groups: &Groups,
        chromosomes: &Chromosomes,
        visit: impl Fn(&mut B, &Site<'_>, Inheritance) -> Result<()> + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Vec<Reassigned>> {
        let mut reassigned = Vec::new();
        for file in self.files {
            reassigned.extend(file.scan_inherited(groups, chromosomes, &visit, &mut consume)?);
        }
        Ok(reassigned)
    }
}

impl OpenFile {
    /// [`Reader::scan_inherited`] for one file.
    pub(crate) fn scan_inherited<B: Default + Send>(
        self,
        groups: &Groups,
        chromosomes: &Chromosomes,
        visit: impl Fn(&mut B, &Site<'_>, Inheritance) -> Result<()> + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Vec<Reassigned>> {
        let presume = |site: &Site<'_>| chromosomes.of_name(site.chrom);
        let visit = |batch: &mut B, site: &Site<'_>, whole| visit(batch, site, chromosomes.at(site, whole));
        let sexes = groups.sexes();
        let longest_wait = (MOST_WAITING_BYTES / (sexes.len() / 4 + 256)).max(64);
        let mut reassigned = Vec::new();
        let Some(sexes) = Sexes::new(&sexes) else {
            self.scan(|batch, site| visit(batch, site, presume(site)?.inheritance()), consume)?;
            return Ok(reassigned);
        };
        let visit_and_keep = |runs: &mut Vec<Run<B>>, site: &Site<'_>| {
            let presumption = presume(site)?;
            if !runs.last().is_some_and(|run| run.goes_on_with(site.chrom, presumption)) {
                let (batch, sites) = Default::default();
                runs.push(Run { chrom: site.chrom.into(), presumption, batch, sites });
            }
            let run = runs.last_mut().expect("one was just made");
            if !matches!(presumption, Presumption::Certain(_)) {
                run.sites.push(site);
            }
            visit(&mut run.batch, site, presumption.inheritance())
        };
        let mut bed = match &self.format {
            Format::Plink(plink) if plink.is_plain() => Some(BedRows::open(&plink.path, self.samples)?),
            _ => None,
        };
        let mut waiting: Option<Waiting<'_, B>> = None;
        self.scan(visit_and_keep, |runs| {
            for run in runs {
                if let Some(mut ended) = waiting.take_if(|old| !run.goes_on_with(&old.chrom, old.presumption))
                {
                    ended.end(&mut bed)?;
                    ended.release(&visit, &mut consume, &mut reassigned, &mut bed)?;
                }
                let present = waiting.get_or_insert_with(|| Waiting {
                    chrom: run.chrom.clone(),
                    presumption: run.presumption,
                    segmenter: Segmenter::new(run.presumption, &sexes, longest_wait),
                    runs: VecDeque::new(),
                    sexes: &sexes,
                    sites: 0,
                });
                present.push(run, &mut bed)?;
                present.release(&visit, &mut consume, &mut reassigned, &mut bed)?;
            }
            Ok(())
        })?;
        if let Some(mut last) = waiting {
            last.end(&mut bed)?;
            last.release(&visit, &mut consume, &mut reassigned, &mut bed)?;
        }
        Ok(reassigned)
    }
}
