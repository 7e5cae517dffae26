//! Choosing among domains that overlap.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Place, Reported, Status};

/// The share of the shorter alignment that two domains may have in common. True neighbours often share
/// a few letters.
const MOST_SHARED: f64 = 0.2;

/// Takes each sequence's domains from the best down, and drops those that overlap one already taken.
pub(super) fn keep_best(hits: &mut Vec<Reported>) {
    let mut winners = winners(hits).into_iter().peekable();
    let mut at = 0;
    hits.retain_mut(|report| {
        let own = std::iter::from_fn(|| winners.next_if(|place| place.hit == at));
        let shown: Vec<usize> = own.map(|place| place.domain).collect();
        at += 1;
        let included = report.status.included.iter().copied().filter(|index| shown.contains(index)).collect();
        let status = Status { shown, included, ..*report.status };
        if status != *report.status {
            report.status = Arc::new(status);
        }
        !report.status.shown.is_empty()
    });
}

/// The domains that stay, in the order of the hits.
fn winners(hits: &[Reported]) -> Vec<Place> {
    let target = |place: Place| hits[place.hit].found.target.index;
    let mut places = Place::of_shown(hits);
    places.sort_unstable_by(|&a, &b| {
        let by_merit = || {
            let (a, b) = (a.domain_in(hits), b.domain_in(hits));
            a.ln_p.total_cmp(&b.ln_p).then(b.score_bits.total_cmp(&a.score_bits))
        };
        target(a).cmp(&target(b)).then_with(by_merit).then(a.cmp(&b))
    });
    // Those of one sequence, by their starts. None lies within another, so their ends are in order too.
    let (mut sequence, mut taken) = (0, BTreeMap::<usize, Place>::new());
    places.retain(|&place| {
        if target(place) != sequence {
            sequence = target(place);
            taken.clear();
        }
        let domain = place.domain_in(hits);
        let before = taken.range(..domain.letters.end).rev().map(|(_, other)| other.domain_in(hits));
        let mut overlapping = before.take_while(|other| other.letters.end > domain.letters.start);
        let stays = !overlapping.any(|other| domain.shared_with(&other) > MOST_SHARED);
        if stays {
            taken.insert(domain.letters.start, place);
        }
        stays
    });
    places.sort_unstable();
    places
}
