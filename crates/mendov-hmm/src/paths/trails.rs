//! Many partial paths that share their past, stored as a tree of runs.
//!
//! A table of back-pointers grows with states × length. This grows with the runs that surviving
//! paths still use, also when they never merge.

use super::Run;

/// A path's latest run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Trail(u32);

impl Trail {
    pub const EMPTY: Self = Self(u32::MAX);
}

#[derive(Clone, Copy)]
struct Node {
    start: usize,
    group: u32,
    /// Always earlier in the list.
    before: Trail,
}

#[derive(Default)]
pub(super) struct Trails {
    nodes: Vec<Node>,
    after_pruning: usize,
}

impl Trails {
    /// The path `trail` followed by a state of `group` at `position`.
    #[inline]
    pub fn extend(&mut self, trail: Trail, position: usize, group: usize) -> Trail {
        if self.nodes.get(trail.0 as usize).is_some_and(|node| node.group == group as u32) {
            return trail;
        }
        self.nodes.push(Node { start: position, group: group as u32, before: trail });
        Trail(self.nodes.len() as u32 - 1)
    }

    /// Whether enough has been added that pruning costs little in comparison.
    pub fn is_due(&self) -> bool {
        self.nodes.len() > 2 * self.after_pruning + 4096
    }

    /// Forgets all but the `live` paths, renumbering them.
    pub fn prune<'a>(&mut self, live: impl Iterator<Item = &'a mut Trail>) {
        let mut live: Vec<&mut Trail> = live.filter(|trail| **trail != Trail::EMPTY).collect();
        let mut new = vec![Trail::EMPTY; self.nodes.len()];
        for mut trail in live.iter().map(|trail| **trail) {
            while new.get(trail.0 as usize) == Some(&Trail::EMPTY) {
                new[trail.0 as usize] = trail;
                trail = self.nodes[trail.0 as usize].before;
            }
        }
        self.after_pruning = 0;
        for old in 0..new.len() {
            if new[old] != Trail::EMPTY {
                let node = self.nodes[old];
                self.nodes[self.after_pruning] =
                    Node { before: new.get(node.before.0 as usize).copied().unwrap_or(Trail::EMPTY), ..node };
                new[old] = Trail(self.after_pruning as u32);
                self.after_pruning += 1;
            }
        }
        self.nodes.truncate(self.after_pruning);
        live.iter_mut().for_each(|trail| **trail = new[trail.0 as usize]);
    }

    /// Just after pruning, removes and returns the finished runs that all `live` paths share.
    pub fn take_shared(&mut self, live: &[Trail]) -> Vec<Run> {
        // The shared runs are the first nodes, up to the first that is live or has a side branch.
        let branches = (1..)
            .zip(self.nodes.iter().skip(1))
            .filter(|(index, node)| node.before.0 != index - 1)
            .map(|(_, node)| node.before);
        let Some(last) = branches
            .map(|fork| fork.0.checked_add(1))
            .chain(live.iter().filter(|trail| **trail != Trail::EMPTY).map(|trail| Some(trail.0 + 1)))
            .min()
            .flatten()
        else {
            return Vec::new();
        };
        let last = last as usize - 1;
        let mut runs = self.runs(Trail(last as u32), 0);
        runs.pop();
        self.nodes[last].before = Trail::EMPTY;
        runs
    }

    /// A whole path whose last run ends at `end`.
    pub fn runs(&self, mut trail: Trail, mut end: usize) -> Vec<Run> {
        let mut runs = Vec::new();
        while let Some(node) = self.nodes.get(trail.0 as usize) {
            runs.push(Run { range: node.start..end, group: node.group as usize });
            (trail, end) = (node.before, node.start);
        }
        runs.reverse();
        runs
    }
}
