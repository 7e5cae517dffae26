//! Paths through one profile, set in common columns.

use std::ops::Range;

use mendov_runtime::ordered_map;

use crate::{Method, Path, Scorer, Slot, Workspace};

/// The column of each letter of each sequence. Memory grows with the letters, not with rows × columns.
///
/// ```
/// use mendov_profile::{Builder, Method, Mode, MultipleAlignment, Scorer};
/// use mendov_seq::{Alignment, Record};
///
/// let profile = Builder::default().build("finger", &Alignment::parse(">a\nCPECGKSFSQKSNLIRHQRTH")?)?;
/// let codes = ["CPECGKSFNLIRHQRTH", "CPECGKSFSQKSNLIRH"].map(|text| Record::new("", text).codes(profile.alphabet()));
/// let paths = Scorer::new(&profile, Mode::Local).align_all(&[&codes[0], &codes[1]], Method::Accuracy);
/// let alignment = MultipleAlignment::of(paths, profile.len());
/// assert_eq!((alignment.width(), alignment.columns(0).last()), (21, Some(20)));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MultipleAlignment {
    columns: Vec<Vec<u32>>,
    confidence: Vec<Vec<f32>>,
    consensus: Vec<bool>,
}

/// The letters of one sequence in one insert state or flank.
#[derive(Clone)]
pub(crate) struct Insertion {
    pub row: usize,
    pub letters: Range<usize>,
}

impl MultipleAlignment {
    /// From paths through a profile of `nodes` nodes. Inserted letters are not aligned with each other,
    /// but only pushed against the nearer match.
    pub fn of(paths: Vec<Path>, nodes: usize) -> Self {
        Self::with_insertions(paths, nodes, |_| None)
    }

    /// `align` is shown the insertions after each node. It may move some to the front, and return
    /// their alignment.
    pub(crate) fn with_insertions(
        paths: Vec<Path>,
        nodes: usize,
        mut align: impl FnMut(&mut [Insertion]) -> Option<Self>,
    ) -> Self {
        let mut inserted = vec![Vec::new(); nodes + 1];
        for (row, path) in paths.iter().enumerate() {
            let mut start = 0;
            for run in path.slots.chunk_by(Slot::eq) {
                if !run[0].is_match() {
                    inserted[run[0].node()].push(Insertion { row, letters: start..start + run.len() });
                }
                start += run.len();
            }
        }
        let inner: Vec<Option<Self>> = inserted.iter_mut().map(|insertions| align(insertions)).collect();
        // Where each node's insert columns start; its match is the column before.
        let (mut consensus, mut starts) = (Vec::new(), Vec::new());
        for (node, (insertions, inner)) in inserted.iter().zip(&inner).enumerate() {
            consensus.extend((node > 0).then_some(true));
            starts.push(consensus.len());
            let longest = insertions.iter().map(|insertion| insertion.letters.len()).max().unwrap_or(0);
            consensus.resize(consensus.len() + longest.max(inner.as_ref().map_or(0, Self::width)), false);
        }
        let row = |path: Path| {
            (
                path.slots.into_iter().map(|slot| starts[slot.node()].saturating_sub(1) as u32).collect(),
                path.confidence,
            )
        };
        let (mut columns, mut confidence): (Vec<Vec<u32>>, Vec<Vec<f32>>) =
            paths.into_iter().map(row).unzip();
        for (node, (insertions, inner)) in inserted.iter().zip(&inner).enumerate() {
            let (start, end) = (starts[node], starts.get(node + 1).map_or(consensus.len(), |next| next - 1));
            for (index, Insertion { row, letters }) in insertions.iter().enumerate() {
                let places = columns[*row][letters.clone()].iter_mut();
                if let Some(inner) = inner.as_ref().filter(|inner| index < inner.columns.len()) {
                    places
                        .zip(inner.columns(index))
                        .for_each(|(place, column)| *place = (start + column) as u32);
                    confidence[*row][letters.clone()]
                        .iter_mut()
                        .zip(inner.confidence(index))
                        .for_each(|(p, given)| *p *= given);
                } else {
                    let length = letters.len();
                    let left = Slot::insert(node).letters_on_left(length, nodes);
                    places.enumerate().for_each(|(at, place)| {
                        *place = if at < left { start + at } else { end - (length - at) } as u32
                    });
                }
            }
        }
        Self { columns, confidence, consensus }
    }

    /// Without the match columns that no sequence uses.
    pub(crate) fn without_empty_columns(mut self) -> Self {
        let mut used = vec![false; self.width()];
        self.columns.iter().flatten().for_each(|&column| used[column as usize] = true);
        let before: Vec<u32> = used
            .iter()
            .scan(0, |count, &used| Some(std::mem::replace(count, *count + u32::from(used))))
            .collect();
        self.columns.iter_mut().flatten().for_each(|column| *column = before[*column as usize]);
        self.consensus = self
            .consensus
            .into_iter()
            .zip(used)
            .filter_map(|(is_match, used)| used.then_some(is_match))
            .collect();
        self
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.consensus.len()
    }

    /// Whether each column is a match state of the profile.
    pub fn consensus(&self) -> &[bool] {
        &self.consensus
    }

    /// The column, from 0, of each letter of a sequence.
    pub fn columns(&self, row: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.columns[row].iter().map(|&column| column as usize)
    }

    /// The probability that each letter of a sequence is in the right state.
    pub fn confidence(&self, row: usize) -> &[f32] {
        &self.confidence[row]
    }
}

/// Runs `work` on runs of sequences, on threads, and hands on the results in order. The runs depend on
/// the input alone, so sums over them do too.
pub(crate) fn in_runs<T: Send>(
    sequences: &[&[u8]],
    nodes: usize,
    work: impl Fn(&mut Workspace, Range<usize>) -> T + Sync,
    mut consume: impl FnMut(T) + Send,
) {
    const CELLS: usize = 400_000;
    let (mut cuts, mut cells) = (vec![0], 0);
    for (index, codes) in sequences.iter().enumerate() {
        cells += (codes.len() + 20) * nodes;
        if cells >= CELLS || index + 1 == sequences.len() {
            cuts.push(index + 1);
            cells = 0;
        }
    }
    let job = |workspace: &mut Workspace, run: usize| {
        Ok::<_, std::convert::Infallible>(work(workspace, cuts[run]..cuts[run + 1]))
    };
    let Ok(()) = ordered_map(cuts.len() - 1, Workspace::default, job, |result| {
        consume(result);
        Ok(())
    });
}

impl Scorer {
    /// Aligns each sequence, on threads.
    pub fn align_all(&self, sequences: &[&[u8]], method: Method) -> Vec<Path> {
        let mut paths = Vec::with_capacity(sequences.len());
        let align = |work: &mut Workspace, run: Range<usize>| {
            sequences[run].iter().map(|codes| self.align(codes, method, work)).collect()
        };
        in_runs(sequences, self.nodes(), align, |found: Vec<Path>| paths.extend(found));
        paths
    }
}
