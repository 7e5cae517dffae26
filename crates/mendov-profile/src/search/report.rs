//! E-values, thresholds and order, which need all of the hits.

use std::borrow::Cow;
use std::sync::Arc;

use mendov_io::{Error, Result, excerpt};
use serde::{Deserialize, Serialize};

use super::best::keep_best;
use super::{Domain, Found, Hit, Query, Results, Search, Target};

/// The hits in some sequences, before E-values and order. Shards of a database are searched apart,
/// perhaps on other machines, and then joined and ranked as one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unranked {
    /// All that may yet be reported.
    pub found: Vec<Found>,
    /// How many sequences were searched.
    pub sequences: usize,
    /// Their letters in all.
    pub letters: usize,
    /// Each of them, if the search was asked to list them.
    pub targets: Vec<Target>,
}

/// How much has been searched.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub sequences: usize,
    pub letters: usize,
}

impl Unranked {
    /// Adds the shard that comes next.
    pub fn append(&mut self, mut next: Self) {
        next.found.iter_mut().for_each(|found| Arc::make_mut(&mut found.target).index += self.sequences);
        next.targets.iter_mut().for_each(|target| target.index += self.sequences);
        self.found.append(&mut next.found);
        self.targets.append(&mut next.targets);
        self.sequences += next.sequences;
        self.letters += next.letters;
    }
}

/// What a sequence or a domain must reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    /// An E-value of at most this; for a domain, the conditional one.
    EValue(f64),
    /// A score of at least this.
    Bits(f64),
    /// The profile's own gathering threshold.
    Gathering,
    /// Its trusted cutoff.
    Trusted,
    /// Its noise cutoff.
    Noise,
}

/// Which hits to report, and in what order.
#[derive(Clone, Copy, Debug)]
pub struct Ranking {
    /// For whole sequences.
    pub sequence: Threshold,
    /// For their domains.
    pub domain: Threshold,
    /// What makes a reported sequence trustworthy.
    pub included_sequence: Threshold,
    /// The same for its domains.
    pub included_domain: Threshold,
    /// Whether each sequence is a query of the profiles, and not each profile of the sequences.
    pub scan: bool,
    /// Whether a domain gives way to a better one that it overlaps.
    pub best: bool,
    /// The number of comparisons that E-values allow for, in place of the true one. For a search in
    /// windows, the millions of bases on one strand.
    pub comparisons: Option<f64>,
    /// The same for conditional E-values, in place of the number of a query's hits.
    pub domain_comparisons: Option<f64>,
}

impl Default for Ranking {
    fn default() -> Self {
        let (loose, strict) = (Threshold::EValue(10.0), Threshold::EValue(0.01));
        Self {
            sequence: loose,
            domain: loose,
            included_sequence: strict,
            included_domain: strict,
            scan: false,
            best: false,
            comparisons: None,
            domain_comparisons: None,
        }
    }
}

/// A hit that met the threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Reported {
    /// With all of its domains.
    pub found: Found,
    /// Neighbours that fared alike share one.
    pub status: Arc<Status>,
}

/// How a hit fared at the thresholds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// The number of comparisons behind E-values.
    pub comparisons: f64,
    /// The same for conditional ones.
    pub domain_comparisons: f64,
    /// The indices of the domains that met their threshold.
    pub shown: Vec<usize>,
    /// Whether the hit as a whole met the threshold for inclusion.
    pub is_included: bool,
    /// If so, the indices of the domains that met theirs, whatever is reported.
    pub included: Vec<usize>,
}

impl Reported {
    /// The logarithm of the sequence's E-value.
    pub fn ln_e_value(&self) -> f64 {
        let (_, ln_p) = self.found.scores();
        ln_p + self.status.comparisons.ln()
    }

    /// That of a domain on its own.
    pub fn ln_domain_e_value(&self, domain: &Domain) -> f64 {
        domain.ln_p + self.status.comparisons.ln()
    }

    /// That of a domain, given that its sequence is a true hit.
    pub fn ln_conditional_e_value(&self, domain: &Domain) -> f64 {
        domain.ln_p + self.status.domain_comparisons.ln()
    }

    /// The domains that met their threshold.
    pub fn domains(&self) -> impl Iterator<Item = Cow<'_, Domain>> {
        self.status.shown.iter().map(|&index| self.found.domain(index))
    }
}

/// Where a domain is in a list of hits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub hit: usize,
    pub domain: usize,
}

impl Place {
    /// Those of the domains that met their threshold, in order.
    pub fn of_shown(hits: &[Reported]) -> Vec<Self> {
        let mut places = Vec::with_capacity(hits.len());
        for (hit, report) in hits.iter().enumerate() {
            places.extend(report.status.shown.iter().map(|&domain| Self { hit, domain }));
        }
        places
    }

    pub fn domain_in(self, hits: &[Reported]) -> Cow<'_, Domain> {
        hits[self.hit].found.domain(self.domain)
    }
}

/// In the order of a profile's own thresholds.
#[derive(Clone, Copy)]
enum Level {
    Sequence,
    Domain,
}

impl Threshold {
    fn admits(self, query: &Query, level: Level, (bits, ln_p): (f64, f64), comparisons: f64) -> bool {
        match self {
            Self::EValue(most) => ln_p + comparisons.ln() <= most.ln(),
            Self::Bits(least) => bits >= least,
            _ => self.curated(query).is_some_and(|least| bits >= least[level as usize]),
        }
    }

    fn curated(self, query: &Query) -> Option<[f64; 2]> {
        match self {
            Self::Gathering => query.gathering,
            Self::Trusted => query.trusted,
            Self::Noise => query.noise,
            Self::EValue(_) | Self::Bits(_) => None,
        }
    }

    /// Refuses a profile that lacks this threshold.
    fn check(self, query: &Query) -> Result<()> {
        let (tag, option) = match self {
            Self::Gathering => ("GA", "cut_ga"),
            Self::Trusted => ("TC", "cut_tc"),
            Self::Noise => ("NC", "cut_nc"),
            Self::EValue(_) | Self::Bits(_) => return Ok(()),
        };
        self.curated(query).map(drop).ok_or_else(|| {
            let name = excerpt(query.name.as_bytes());
            Error::new(format_args!(
                "the profile '{name}' has no {tag} line, which `{option}` needs; use `max_e` or `min_score`"
            ))
        })
    }
}

impl Search {
    pub(super) fn check_thresholds(&self) -> Result<()> {
        let Ranking { sequence, domain, included_sequence, included_domain, .. } = self.ranking;
        let thresholds = [sequence, domain, included_sequence, included_domain];
        self.queries
            .iter()
            .try_for_each(|query| thresholds.iter().try_for_each(|threshold| threshold.check(query)))
    }

    /// The number of comparisons behind a query's E-values.
    pub(crate) fn comparisons(&self, query: &Query, sequences: usize, letters: usize) -> f64 {
        let Ranking { comparisons, scan, .. } = self.ranking;
        match self.windows {
            Some(windows) => {
                windows.comparisons(query, comparisons.map_or(letters as f64, |millions| 1e6 * millions))
            }
            None => comparisons.unwrap_or(if scan { self.queries.len() } else { sequences } as f64),
        }
    }

    /// Whether a hit is to be reported if the input ends at this size. More can only turn yes to no.
    pub(super) fn admits(&self, found: &Found, size: Size) -> bool {
        let query = &self.queries[found.profile];
        let comparisons = self.comparisons(query, size.sequences, size.letters);
        self.ranking.sequence.admits(query, Level::Sequence, found.scores(), comparisons)
    }

    /// The second half of [`Search::run`].
    pub fn rank(&self, Unranked { mut found, sequences, letters, targets }: Unranked) -> Results {
        found.retain(|found| self.admits(found, Size { sequences, letters }));
        let query = |found: &Found| if self.ranking.scan { found.target.index } else { found.profile };
        let by_e_value = matches!(self.ranking.sequence, Threshold::EValue(_));
        let merit = |found: &Found| {
            let (bits, ln_p) = found.scores();
            if by_e_value { ln_p } else { -bits }
        };
        let place = |found: &Found| {
            let (name, start) = (&self.queries[found.profile].name, found.domain(0).letters.start);
            (name, found.profile, found.target.index, found.is_reverse(), start)
        };
        found.sort_unstable_by(|a, b| {
            let by_merit = query(a).cmp(&query(b)).then(merit(a).total_cmp(&merit(b)));
            by_merit.then_with(|| a.target.id.cmp(&b.target.id)).then_with(|| place(a).cmp(&place(b)))
        });
        let sizes: Vec<usize> = found.chunk_by(|a, b| query(a) == query(b)).map(<[Found]>::len).collect();
        let sizes = sizes.into_iter().flat_map(|size| std::iter::repeat_n(size, size));
        let (mut hits, mut shared) = (Vec::with_capacity(found.len()), Arc::<Status>::default());
        for (found, size) in drain_and_shrink(found).zip(sizes) {
            let status = self.status(&found, Size { sequences, letters }, size);
            if status != *shared {
                shared = Arc::new(status);
            }
            hits.push(Reported { found, status: shared.clone() });
        }
        if self.ranking.best {
            keep_best(&mut hits);
        }
        Results { hits, sequences, letters, targets }
    }

    /// Chooses the domains of one of a query's `hits`. In a search in windows, a domain fares as its hit does.
    fn status(&self, found: &Found, size: Size, hits: usize) -> Status {
        let (ranking, query, hit) = (&self.ranking, &self.queries[found.profile], &*found.hit());
        let comparisons = self.comparisons(query, size.sequences, size.letters);
        let domain_comparisons = ranking.domain_comparisons.unwrap_or(hits as f64);
        let meeting = |threshold: Threshold| -> Vec<usize> {
            let admits = |domain: &Domain| {
                self.windows.is_some()
                    || threshold.admits(
                        query,
                        Level::Domain,
                        (domain.score_bits, domain.ln_p),
                        domain_comparisons,
                    )
            };
            (0..hit.domains.len())
                .filter(|&index| admits(&hit.domains[index]) && !is_repeat(hit, index))
                .collect()
        };
        let is_included =
            ranking.included_sequence.admits(query, Level::Sequence, found.scores(), comparisons);
        let included = if is_included { meeting(ranking.included_domain) } else { Vec::new() };
        Status { shown: meeting(ranking.domain), is_included, included, comparisons, domain_comparisons }
    }
}

/// Whether a better domain aligns the same letters as this one.
fn is_repeat(hit: &Hit, index: usize) -> bool {
    let domain = &hit.domains[index];
    let is_better = |(at, other): (usize, &Domain)| {
        (other.score_bits, index) > (domain.score_bits, at) && other.letters == domain.letters
    };
    hit.regions.overlaps > 0 && hit.domains.iter().enumerate().any(is_better)
}

/// Goes through the items in order, and gives their memory back on the way.
fn drain_and_shrink<T>(mut items: Vec<T>) -> impl Iterator<Item = T> {
    const STEP: usize = 1 << 14;
    items.reverse();
    std::iter::from_fn(move || {
        if items.len().is_multiple_of(STEP) {
            items.shrink_to_fit();
        }
        items.pop()
    })
}
