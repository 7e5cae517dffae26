//! Removing the nodes that few sequences use, and adding nodes where many insert (Krogh et al. 1994).

use crate::{Profile, Slot};

/// A node stays if this share of the weight matches it, and one is added where this share inserts.
const KEEP: f64 = 0.25;
const ADD: f64 = 0.35;

/// Rewrites the paths for the mended profile, and returns its number of nodes.
pub fn operate(paths: &mut [Vec<Slot>], weights: &[f64], nodes: usize) -> usize {
    // By node, the weight that matches it, that passes it, and that inserts over 0, 1, … letters after it.
    let (mut matched, mut passing, mut longer) =
        (vec![0.0; nodes + 1], vec![0.0; nodes + 1], vec![Vec::new(); nodes + 1]);
    for (path, weight) in paths.iter().zip(weights) {
        Slot::matched_nodes(path).into_iter().flatten().for_each(|node| passing[node] += weight);
        for run in path.chunk_by(Slot::eq) {
            let longer = &mut longer[run[0].node()];
            if run[0].is_match() {
                matched[run[0].node()] += weight;
            } else {
                longer.resize(longer.len().max(run.len()), 0.0);
                longer[..run.len()].iter_mut().for_each(|sum| *sum += weight);
            }
        }
    }
    // A fragment has no say on the nodes beyond its ends, but a few sequences cannot speak for all.
    let least = 0.5 * passing.iter().copied().fold(0.0, f64::max);
    let voters = |node: usize| passing[node.max(1)].max(least);
    let is_kept = |node: usize| matched[node] > KEEP * voters(node);
    let added: Vec<usize> =
        (0..=nodes).map(|node| longer[node].partition_point(|&weight| weight > ADD * voters(node))).collect();
    // The last new node at or before each old match.
    let (mut renamed, mut count) = (Vec::new(), 0);
    for (node, added) in added.iter().enumerate() {
        count += usize::from(is_kept(node));
        renamed.push(count);
        count += added;
    }
    if !(1..=Profile::MOST_NODES).contains(&count) {
        return nodes;
    }
    for run in paths.iter_mut().flat_map(|path| path.chunk_by_mut(Slot::eq)) {
        let (node, length) = (run[0].node(), run.len());
        let (base, room) = (renamed[node], added[node]);
        if run[0].is_match() {
            run[0] = if is_kept(node) { Slot::matched(base) } else { Slot::insert(base) };
            continue;
        }
        let left = Slot::insert(node).letters_on_left(room.min(length), nodes);
        let right = room.min(length) - left;
        for (at, slot) in run.iter_mut().enumerate() {
            *slot = match length - at {
                _ if at < left => Slot::matched(base + at + 1),
                from_end if from_end <= right => Slot::matched(base + room + 1 - from_end),
                _ => Slot::insert(base + left),
            };
        }
    }
    count
}
