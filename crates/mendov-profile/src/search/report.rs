//! E-values, thresholds and order, which need all of the hits.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Domain, Hit, Query};

/// A sequence that has hits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Its place in the input, from 0.
    pub index: usize,
    /// The first word of its header.
    pub id: String,
    /// The rest.
    pub description: String,
    /// Its number of letters.
    pub length: usize,
}

/// A hit with what it joins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The profile's place among the queries.
    pub profile: usize,
    /// The sequence.
    #[serde(serialize_with = "Target::serialize", deserialize_with = "shared")]
    pub target: Arc<Target>,
    /// Its scores and domains.
    pub hit: Hit,
}

fn shared<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<Target>, D::Error> {
    Target::deserialize(from).map(Arc::new)
}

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
}

impl Unranked {
    /// Adds the shard that comes next.
    pub fn append(&mut self, mut next: Self) {
        next.found.iter_mut().for_each(|found| Arc::make_mut(&mut found.target).index += self.sequences);
        self.found.append(&mut next.found);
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
}

/// Which hits to report, and in what order.
#[derive(Clone, Copy, Debug)]
pub struct Ranking {
    /// For whole sequences.
    pub sequence: Threshold,
    /// For their domains.
    pub domain: Threshold,
    /// Whether each sequence is a query of the profiles, and not each profile of the sequences.
    pub scan: bool,
    /// Whether a domain gives way to a better one that it overlaps.
    pub best: bool,
    /// The number of comparisons that E-values allow for, in place of the true one.
    pub comparisons: Option<f64>,
    /// The same for conditional E-values, in place of the number of a query's hits.
    pub domain_comparisons: Option<f64>,
}

impl Default for Ranking {
    fn default() -> Self {
        let loose = Threshold::EValue(10.0);
        Self {
            sequence: loose,
            domain: loose,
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
    /// The number of comparisons behind E-values.
    pub comparisons: f64,
    /// The same for conditional ones.
    pub domain_comparisons: f64,
    /// The indices of the domains that met their threshold.
    pub shown: Vec<usize>,
    /// The indices of the trustworthy domains, whatever is reported: those with E-values to 0.01, or
    /// else those that meet the gathering thresholds.
    pub included: Vec<usize>,
}

impl Reported {
    /// The logarithm of the sequence's E-value.
    pub fn ln_e_value(&self) -> f64 {
        self.found.hit.ln_p + self.comparisons.ln()
    }

    /// That of a domain on its own.
    pub fn ln_domain_e_value(&self, domain: &Domain) -> f64 {
        domain.ln_p + self.comparisons.ln()
    }

    /// That of a domain, given that its sequence is a true hit.
    pub fn ln_conditional_e_value(&self, domain: &Domain) -> f64 {
        domain.ln_p + self.domain_comparisons.ln()
    }

    /// The domains that met their threshold.
    pub fn domains(&self) -> impl Iterator<Item = &Domain> {
        self.shown.iter().map(|&index| &self.found.hit.domains[index])
    }
}

/// In the order of a profile's gathering thresholds.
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
            Self::Gathering => query.gathering.is_some_and(|least| bits >= least[level as usize]),
        }
    }

    fn for_inclusion(self) -> Self {
        if self == Self::Gathering { self } else { Self::EValue(0.01) }
    }
}

impl Ranking {
    fn count(&self, profiles: usize, sequences: usize) -> f64 {
        self.comparisons.unwrap_or(if self.scan { profiles } else { sequences } as f64)
    }

    /// Whether a hit is to be reported if the input ends after `sequences`. More can only turn yes to no.
    pub(crate) fn admits(&self, queries: &[Query], found: &Found, sequences: usize) -> bool {
        let Found { profile, hit, .. } = found;
        self.sequence.admits(
            &queries[*profile],
            Level::Sequence,
            (hit.score_bits, hit.ln_p),
            self.count(queries.len(), sequences),
        )
    }

    /// The hits to report among `sequences` sequences: query by query, the best first.
    pub(super) fn rank(&self, queries: &[Query], mut found: Vec<Found>, sequences: usize) -> Vec<Reported> {
        found.retain(|found| self.admits(queries, found, sequences));
        let query = |found: &Found| if self.scan { found.target.index } else { found.profile };
        let merit = |hit: &Hit| {
            if matches!(self.sequence, Threshold::EValue(_)) { hit.ln_p } else { -hit.score_bits }
        };
        let name = |found: &Found| (&queries[found.profile].name, found.profile, found.target.index);
        found.sort_unstable_by(|a, b| {
            let by_merit = query(a).cmp(&query(b)).then(merit(&a.hit).total_cmp(&merit(&b.hit)));
            by_merit.then_with(|| a.target.id.cmp(&b.target.id)).then_with(|| name(a).cmp(&name(b)))
        });
        let sizes: Vec<usize> = found.chunk_by(|a, b| query(a) == query(b)).map(<[Found]>::len).collect();
        let sizes = sizes.into_iter().flat_map(|size| std::iter::repeat_n(size, size));
        let comparisons = self.count(queries.len(), sequences);
        let report =
            |(found, size): (Found, usize)| self.report(&queries[found.profile], found, comparisons, size);
        let mut reported: Vec<Reported> = found.into_iter().zip(sizes).map(report).collect();
        if self.best {
            keep_best(&mut reported);
        }
        reported
    }

    /// Chooses the domains of one of a query's `hits`.
    fn report(&self, query: &Query, found: Found, comparisons: f64, hits: usize) -> Reported {
        let (hit, domain_comparisons) = (&found.hit, self.domain_comparisons.unwrap_or(hits as f64));
        let meeting = |threshold: Threshold| -> Vec<usize> {
            let admits = |domain: &Domain| {
                threshold.admits(query, Level::Domain, (domain.score_bits, domain.ln_p), domain_comparisons)
            };
            (0..hit.domains.len())
                .filter(|&index| admits(&hit.domains[index]) && !is_repeat(hit, index))
                .collect()
        };
        let scores = (hit.score_bits, hit.ln_p);
        let is_included = self.sequence.for_inclusion().admits(query, Level::Sequence, scores, comparisons);
        let included = if is_included { meeting(self.domain.for_inclusion()) } else { Vec::new() };
        Reported { shown: meeting(self.domain), included, found, comparisons, domain_comparisons }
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

/// The share of the shorter alignment that two domains may have in common. True neighbours often share
/// a few letters.
const MOST_SHARED: f64 = 0.2;

/// Takes each sequence's domains from the best down, and drops those that overlap one already taken.
fn keep_best(reported: &mut Vec<Reported>) {
    let mut all = Vec::new();
    for (at, report) in reported.iter().enumerate() {
        all.extend(
            report
                .shown
                .iter()
                .map(|&index| (report.found.target.index, &report.found.hit.domains[index], at, index)),
        );
    }
    all.sort_by(|a, b| {
        a.0.cmp(&b.0).then(a.1.ln_p.total_cmp(&b.1.ln_p)).then(b.1.score_bits.total_cmp(&a.1.score_bits))
    });
    let mut shown = vec![Vec::new(); reported.len()];
    for rivals in all.chunk_by(|a, b| a.0 == b.0) {
        let mut taken: Vec<&Domain> = Vec::new();
        for &(_, domain, at, index) in rivals {
            let clashes = |other: &&Domain| {
                let shared = domain
                    .letters
                    .end
                    .min(other.letters.end)
                    .saturating_sub(domain.letters.start.max(other.letters.start));
                shared as f64 > MOST_SHARED * domain.letters.len().min(other.letters.len()) as f64
            };
            if !taken.iter().any(clashes) {
                taken.push(domain);
                shown[at].push(index);
            }
        }
    }
    for (report, mut shown) in reported.iter_mut().zip(shown) {
        shown.sort_unstable();
        report.included.retain(|index| shown.contains(index));
        report.shown = shown;
    }
    reported.retain(|report| !report.shown.is_empty());
}
