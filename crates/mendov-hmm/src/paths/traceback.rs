//! Many partial paths that share their past, stored as a tree of runs.
//!
//! A table of back-pointers grows with states × length. This grows with the runs that surviving
//! paths still use, also when they never merge.

use super::Run;

/// A path's latest run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PathId(u32);

impl PathId {
    pub const EMPTY: Self = Self(u32::MAX);
}

#[derive(Clone, Copy)]
struct Node {
    start: usize,
    group: u32,
    /// Always earlier in the list.
    before: PathId,
}

#[derive(Default)]
pub(super) struct Traceback {
    nodes: Vec<Node>,
    after_pruning: usize,
    /// The paths that were live then.
    live: usize,
}

impl Traceback {
    /// The path `id` followed by a state of `group` at `position`.
    #[inline]
    pub fn extend(&mut self, id: PathId, position: usize, group: usize) -> PathId {
        if self.nodes.get(id.0 as usize).is_some_and(|node| node.group == group as u32) {
            return id;
        }
        self.nodes.push(Node { start: position, group: group as u32, before: id });
        PathId(self.nodes.len() as u32 - 1)
    }

    /// Whether enough has been added that pruning costs little in comparison.
    pub fn is_due(&self) -> bool {
        self.nodes.len() > 2 * self.after_pruning + self.live + 4096
    }

    /// Forgets all but the `live` paths, renumbering them.
    pub fn prune<'a>(&mut self, live: impl Iterator<Item = &'a mut PathId>) {
        let mut live: Vec<&mut PathId> = live.filter(|id| **id != PathId::EMPTY).collect();
        let mut new = vec![PathId::EMPTY; self.nodes.len()];
        for mut id in live.iter().map(|id| **id) {
            while new.get(id.0 as usize) == Some(&PathId::EMPTY) {
                new[id.0 as usize] = id;
                id = self.nodes[id.0 as usize].before;
            }
        }
        (self.after_pruning, self.live) = (0, live.len());
        for old in 0..new.len() {
            if new[old] != PathId::EMPTY {
                let node = self.nodes[old];
                self.nodes[self.after_pruning] = Node {
                    before: new.get(node.before.0 as usize).copied().unwrap_or(PathId::EMPTY),
                    ..node
                };
                new[old] = PathId(self.after_pruning as u32);
                self.after_pruning += 1;
            }
        }
        self.nodes.truncate(self.after_pruning);
        live.iter_mut().for_each(|id| **id = new[id.0 as usize]);
    }

    /// Just after pruning, removes and returns the finished runs that all `live` paths share.
    pub fn take_shared(&mut self, live: impl Iterator<Item = PathId>) -> Vec<Run> {
        // The shared runs are the first nodes, up to the first that is live or has a side branch.
        let nodes = (1..).zip(self.nodes.iter().skip(1));
        let forks = nodes.filter(|(index, node)| node.before.0 != index - 1).map(|(_, node)| node.before);
        let live = live.filter(|&id| id != PathId::EMPTY);
        // A fork from the empty path gives None, the least of all: nothing is shared.
        let shared = forks.chain(live).map(|id| id.0.checked_add(1)).min().flatten();
        let Some(last) = shared else { return Vec::new() };
        let last = last as usize - 1;
        let mut runs = self.runs(PathId(last as u32), 0);
        runs.pop();
        self.nodes[last].before = PathId::EMPTY;
        runs
    }

    /// A whole path whose last run ends at `end`.
    pub fn runs(&self, mut id: PathId, mut end: usize) -> Vec<Run> {
        let mut runs = Vec::new();
        while let Some(node) = self.nodes.get(id.0 as usize) {
            runs.push(Run { range: node.start..end, group: node.group as usize });
            (id, end) = (node.before, node.start);
        }
        runs.reverse();
        runs
    }
}
