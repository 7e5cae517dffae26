//! A whole search, on threads.

use std::sync::Arc;

use mendov_io::{Error, Input, Result, excerpt};
use mendov_runtime::ordered_pipeline;
use mendov_seq::Sequences;

use super::cascade::{Buffers, Panel};
use super::{Found, Query, Ranking, Reported, Target, Threshold, Unranked};
use crate::{Profile, ProfileReader};

/// Results that may wait for a slow one before them. They are only hits, so many may.
const WAITING: usize = 256;

/// Profiles, and how to search with them.
///
/// ```
/// use mendov_profile::{Builder, search::Search};
/// use mendov_seq::{Alignment, Alphabet, Sequences};
///
/// let family = Alignment::parse(">a\nCPECGKSFSQKSNLIRHQRTH\n>b\nCDVCGKAFSRSSHLTRHMRIH")?;
/// let search = Search::new(&[Builder::default().build("finger", &family)?])?;
/// let proteins = Sequences::parse(">p\nMSTAYKCEECGKTFSQSSNLTRHKRVHGE\n>q\nMKVLAAGIVG", &Alphabet::protein())?;
/// let hits = search.run([Ok(proteins)].into_iter())?.hits;
/// assert_eq!((hits.len(), hits[0].found.hit.domains[0].letters.clone()), (1, 6..27));
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Search {
    queries: Vec<Query>,
    /// Which hits to report, and in what order.
    pub ranking: Ranking,
    /// Whether the filters are on. Without them a search is a little more sensitive, and far slower.
    pub filtered: bool,
    /// Whether to keep each domain's alignment.
    pub alignments: bool,
    /// Whether to keep what follows the id in each sequence's header.
    pub descriptions: bool,
    /// For splitting regions that may hold several domains.
    pub seed: u64,
}

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    /// Query by query, the best first.
    pub hits: Vec<Reported>,
    /// How many sequences were searched.
    pub sequences: usize,
    /// Their letters in all.
    pub letters: usize,
}

impl Search {
    /// A good number of letters for a batch.
    pub const BATCH: usize = 100_000;

    /// With calibrated profiles of one alphabet.
    pub fn new(profiles: &[Profile]) -> Result<Self> {
        let mut search = Self::empty();
        profiles.iter().try_for_each(|profile| search.push(Query::new(profile)?))?;
        if profiles.is_empty() { Err(Error::usage("a search needs a profile")) } else { Ok(search) }
    }

    /// The same from files, which are parsed on threads and never held whole.
    pub fn read(inputs: impl IntoIterator<Item = Result<Input>>) -> Result<Self> {
        let mut search = Self::empty();
        for input in inputs {
            let mut reader = ProfileReader::new(input?);
            let prepare = |(): &mut (), text: crate::ProfileText| {
                Ok((Query::new(&text.parse()?).map_err(|e| text.locate(e))?, text))
            };
            let keep =
                |(query, text): (Query, crate::ProfileText)| search.push(query).map_err(|e| text.locate(e));
            ordered_pipeline(8, || (), |()| reader.next_text(), prepare, keep)?;
        }
        if search.queries.is_empty() { Self::new(&[]) } else { Ok(search) }
    }

    fn empty() -> Self {
        Self {
            queries: Vec::new(),
            ranking: Ranking::default(),
            filtered: true,
            alignments: false,
            descriptions: false,
            seed: 1,
        }
    }

    fn push(&mut self, query: Query) -> Result<()> {
        if let Some(first) =
            self.queries.first().filter(|first| first.alphabet().len() != query.alphabet().len())
        {
            let first = excerpt(first.name.as_bytes());
            let message = format!(
                "this profile and '{first}' differ in alphabet; search with DNA and protein profiles apart"
            );
            return Err(Error::new(message).in_record(&query.name));
        }
        self.queries.push(query);
        Ok(())
    }

    /// The profiles, in the order given; there is at least one.
    pub fn queries(&self) -> &[Query] {
        &self.queries
    }

    /// Searches batches of sequences in the profiles' alphabet. Only the hits are kept.
    pub fn run(&self, batches: impl Iterator<Item = Result<Sequences>> + Send) -> Result<Results> {
        self.find(batches).map(|found| self.rank(found))
    }

    /// The second half of [`Search::run`].
    pub fn rank(&self, Unranked { found, sequences, letters }: Unranked) -> Results {
        Results { hits: self.ranking.rank(&self.queries, found, sequences), sequences, letters }
    }

    /// The first half, for one shard of the sequences.
    pub fn find(&self, mut batches: impl Iterator<Item = Result<Sequences>> + Send) -> Result<Unranked> {
        let ranking = &self.ranking;
        if [ranking.sequence, ranking.domain].contains(&Threshold::Gathering)
            && let Some(query) = self.queries.iter().find(|query| query.gathering.is_none())
        {
            let name = excerpt(query.name.as_bytes());
            return Err(Error::new(format_args!(
                "the profile '{name}' has no GA line, which `cut_ga` needs; use `max_e` or `min_score`"
            )));
        }
        let panels = Panel::of(&self.queries, self.filtered);
        let (mut sequences, mut letters, mut found, mut pruned_at) = (0, 0, Vec::new(), 0);
        let (mut batch, mut waiting) = (Arc::new(Sequences::new(self.queries[0].alphabet())), [].iter());
        let produce = |_: &mut Buffers| {
            if waiting.len() == 0 {
                let Some(next) = batches.next().transpose()? else { return Ok(None) };
                (sequences, letters) = (sequences + next.len(), letters + next.total_length());
                (batch, waiting) = (Arc::new(next), panels.iter());
            }
            Ok(waiting.next().map(|panel| (panel, batch.clone(), sequences)))
        };
        let work = |buffers: &mut Buffers, (panel, batch, so_far): (&Panel<'_>, Arc<Sequences>, usize)| {
            let mut found = Vec::new();
            for (at, symbols) in batch.iter().enumerate() {
                mendov_runtime::check_interrupt();
                let (codes, mut target) =
                    (symbols.narrow().expect("DNA and protein take a byte a letter"), None);
                panel.search(codes, (self.seed, self.alignments), buffers, |profile, mut hit| {
                    for range in
                        hit.domains.iter_mut().flat_map(|domain| [&mut domain.letters, &mut domain.envelope])
                    {
                        *range = range.start + batch.offset(at)..range.end + batch.offset(at);
                    }
                    let (id, description) = (batch.id(at).into(), batch.description(at).into());
                    let new = || {
                        Arc::new(Target {
                            index: so_far - batch.len() + at,
                            id,
                            description,
                            length: batch.record_length(at),
                        })
                    };
                    found.push(Found { profile, target: target.get_or_insert_with(new).clone(), hit });
                });
            }
            found.retain(|found| ranking.admits(&self.queries, found, so_far));
            Ok::<_, Error>((found, so_far))
        };
        ordered_pipeline(WAITING, Buffers::default, produce, work, |(new, so_far): (Vec<Found>, usize)| {
            found.extend(new);
            // Chance hits lose their E-value as the input grows.
            if so_far > 2 * pruned_at {
                found.retain(|found| ranking.admits(&self.queries, found, so_far));
                pruned_at = so_far;
            }
            Ok(())
        })?;
        Ok(Unranked { found, sequences, letters })
    }
}
