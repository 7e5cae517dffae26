//! A whole search, on threads.

use std::collections::HashMap;
use std::sync::Arc;

use mendov_io::{Error, Result};
use mendov_runtime::ordered_pipeline;
use mendov_seq::{SequenceReader, Sequences};

use super::cascade::{Buffers, Panel};
use super::report::Size;
use super::windows::drop_repeats;
use super::{Filters, Found, Hit, Query, Ranking, Reported, Target, Unranked, Windows};

/// Results that may wait for a slow one before them. They are only hits, so many may.
const WAITING: usize = 256;

/// The bases in a piece of a long record, unless the profiles are long. A satellite may fill it with one window.
const PIECE: usize = 1 << 16;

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
/// assert_eq!((hits.len(), hits[0].found.hit().domains[0].letters.clone()), (1, 6..27));
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Search {
    pub(super) queries: Vec<Query>,
    /// Which hits to report, and in what order.
    pub ranking: Ranking,
    /// How much each filter lets through.
    pub filters: Filters,
    /// None to score each sequence as a whole, on its given strand. That is the only way for protein.
    pub windows: Option<Windows>,
    /// Whether scores are corrected for composition.
    pub corrects_bias: bool,
    /// Whether to list the sequences without hits too.
    pub lists_targets: bool,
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
    /// Each of them, if the search was asked to list them.
    pub targets: Vec<Target>,
}

impl Results {
    /// The hits of one profile, by its number, unless the search was a scan.
    pub fn of_profile(&self, profile: usize) -> &[Reported] {
        let before = |number: usize| self.hits.partition_point(|report| report.found.profile < number);
        &self.hits[before(profile)..before(profile + 1)]
    }
}

/// Some sequences, and the size of the input up to their end.
struct Batch {
    sequences: Sequences,
    so_far: Size,
}

impl Batch {
    /// A record that goes on from the batch before was counted there.
    fn after(before: Size, sequences: Sequences) -> Self {
        let [repeated, _] = sequences.overlaps(0);
        let so_far = Size {
            sequences: before.sequences + sequences.len() - usize::from(repeated > 0),
            letters: before.letters + sequences.total_length() - repeated,
        };
        Self { sequences, so_far }
    }

    fn target(&self, at: usize) -> Target {
        Target {
            index: self.so_far.sequences - self.sequences.len() + at,
            id: self.sequences.id(at).into(),
            description: self.sequences.description(at).into(),
            length: self.sequences.record_length(at),
        }
    }
}

/// What is kept of the sequences as their batches go by.
#[derive(Default)]
struct Seen {
    size: Size,
    /// Every sequence, if the search lists them.
    targets: Vec<Target>,
    /// The records that came in pieces, by their place in the input, with the length up to their latest piece.
    pieced: HashMap<usize, Arc<Target>>,
}

impl Seen {
    fn add(&mut self, sequences: Sequences, lists_targets: bool) -> Batch {
        let batch = Batch::after(self.size, sequences);
        self.size = batch.so_far;
        let continues_a_record = batch.sequences.overlaps(0)[0] > 0;
        if continues_a_record {
            let target = batch.target(0);
            self.pieced.insert(target.index, Arc::new(target));
        }
        if lists_targets {
            let ending = (0..batch.sequences.len()).filter(|&at| batch.sequences.overlaps(at)[1] == 0);
            self.targets.extend(ending.map(|at| batch.target(at)));
        }
        batch
    }

    /// Gives the hits in early pieces of a record its whole length.
    fn complete_lengths(&self, found: &mut [Found]) {
        for found in found {
            if let Some(whole) = self.pieced.get(&found.target.index) {
                found.target = whole.clone();
            }
        }
    }
}

/// Lets the hits in all pieces of a record share one [`Target`].
fn push_sharing_target(found: &mut Vec<Found>, mut next: Found) {
    if let Some(last) = found.last().filter(|last| last.target.index == next.target.index) {
        next.target = last.target.clone();
    }
    found.push(next);
}

impl Search {
    /// A good number of letters for a batch.
    pub const BATCH: usize = 100_000;

    /// The profiles, in the order given; there is at least one.
    pub fn queries(&self) -> &[Query] {
        &self.queries
    }

    /// Writes the letters of hits in DNA with U in place of T.
    pub fn spell_as_rna(&mut self) {
        for query in &mut self.queries {
            query.is_rna = query.alphabet().is_dna();
        }
    }

    /// Makes a reader keep what the search needs, and cut long DNA into pieces that overlap enough.
    pub fn prepare(&self, reader: &mut SequenceReader) {
        if self.descriptions {
            reader.keep_descriptions();
        }
        if let Some(windows) = self.windows {
            let overlap = 2 * self.queries.iter().map(|query| windows.reach(query)).fold(1, usize::max);
            reader.cut_records(PIECE.max(16 * overlap), overlap);
        }
    }

    /// Searches batches of sequences in the profiles' alphabet. Only the hits are kept.
    pub fn run(&self, mut batches: impl Iterator<Item = Result<Sequences>> + Send) -> Result<Results> {
        self.find(&mut batches).map(|found| self.rank(found))
    }

    /// The first half of [`Search::run`], for one shard of the sequences.
    pub fn find(&self, batches: &mut (dyn Iterator<Item = Result<Sequences>> + Send)) -> Result<Unranked> {
        self.check_thresholds()?;
        if self.windows.is_some() && !self.queries[0].alphabet().is_dna() {
            return Err(Error::usage("only DNA can be searched in windows"));
        }
        let panels = Panel::of(self);
        let (mut seen, mut found, mut pruned_at) = (Seen::default(), Vec::new(), 0);
        // A task is one panel against one batch.
        let mut tasks = Vec::new().into_iter();
        let produce = |_: &mut Buffers| {
            if tasks.len() == 0 {
                let Some(sequences) = batches.next().transpose()? else { return Ok(None) };
                let batch = Arc::new(seen.add(sequences, self.lists_targets));
                tasks = panels.iter().map(|panel| (panel, batch.clone())).collect::<Vec<_>>().into_iter();
            }
            Ok(tasks.next())
        };
        let work = |buffers: &mut Buffers, (panel, batch): (&Panel<'_>, Arc<Batch>)| {
            Ok::<_, Error>((self.search_batch(panel, &batch, buffers), batch.so_far))
        };
        ordered_pipeline(WAITING, Buffers::default, produce, work, |(new, so_far): (Vec<Found>, Size)| {
            new.into_iter().for_each(|next| push_sharing_target(&mut found, next));
            // Chance hits lose their E-value as the input grows.
            if so_far.letters > 2 * pruned_at {
                found.retain(|found| self.admits(found, so_far));
                pruned_at = so_far.letters;
            }
            Ok(())
        })?;
        if self.windows.is_some() {
            seen.complete_lengths(&mut found);
            drop_repeats(&mut found);
        }
        Ok(Unranked {
            found,
            sequences: seen.size.sequences,
            letters: seen.size.letters,
            targets: seen.targets,
        })
    }

    fn search_batch(&self, panel: &Panel<'_>, batch: &Batch, buffers: &mut Buffers) -> Vec<Found> {
        let mut found = Vec::new();
        for (at, symbols) in batch.sequences.iter().enumerate().filter(|(_, symbols)| !symbols.is_empty()) {
            mendov_runtime::check_interrupt();
            let codes = symbols.narrow().expect("DNA and protein take a byte a letter");
            // A hit in the outer half of an overlap may be cut short, and the other piece has all of it.
            let [before, after] = batch.sequences.overlaps(at);
            let own = before / 2..codes.len() - after / 2;
            let (offset, mut target) = (batch.sequences.offset(at), None);
            let mut keep = |profile: usize, mut hit: Hit| {
                let letters = &hit.domains[0].letters;
                if letters.start < own.end && own.start < letters.end {
                    hit.shift(offset);
                    let target = target.get_or_insert_with(|| Arc::new(batch.target(at))).clone();
                    found.push(Found::new(profile, target, hit));
                }
            };
            match self.windows {
                Some(windows) => panel.search_windows(windows, codes, buffers, &mut keep),
                None => panel.search_whole(codes, buffers, &mut keep),
            }
        }
        found.retain(|found| self.admits(found, batch.so_far));
        found
    }
}
