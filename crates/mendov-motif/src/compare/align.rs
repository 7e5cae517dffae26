//! The best offset of a query in every target. Each lane of a vector holds one target.

use mendov_runtime::fearless_simd::{i16x32, prelude::*};
use mendov_runtime::{Isa, dispatch};

const LANES: usize = 32;

/// The best of a target's offsets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alignment {
    pub score: i16,
    /// The target's column that the query's first meets.
    pub offset: i16,
}

/// Rounded motifs. Little is wasted if they come in the order of their widths.
#[derive(Clone, Debug)]
pub(super) struct Targets {
    count: usize,
    letters: usize,
    groups: Vec<Group>,
}

/// Targets side by side.
#[derive(Clone, Debug)]
struct Group {
    widths: [i16; LANES],
    /// Each letter of each column. Past a target's end they are 0, and so share nothing.
    cells: Vec<[i16; LANES]>,
}

impl Targets {
    pub fn new(rounded: &[Vec<u8>], letters: usize) -> Self {
        let group = |members: &[Vec<u8>]| {
            let longest = members.iter().map(Vec::len).max().unwrap_or(0);
            let mut group = Group { widths: [0; LANES], cells: vec![[0; LANES]; longest] };
            for (lane, cells) in members.iter().enumerate() {
                group.widths[lane] = (cells.len() / letters) as i16;
                group.cells.iter_mut().zip(cells).for_each(|(lanes, &cell)| lanes[lane] = cell.into());
            }
            group
        };
        Self { count: rounded.len(), letters, groups: rounded.chunks(LANES).map(group).collect() }
    }

    /// Aligns a rounded `query`, whose columns have these `medians`, with each target in turn.
    pub fn align(&self, isa: Isa, query: &[u8], medians: &[i16]) -> Vec<Alignment> {
        let query: Vec<i16> = query.iter().map(|&cell| cell.into()).collect();
        let mut alignments = Vec::with_capacity(self.groups.len() * LANES);
        dispatch!(isa, simd => for group in &self.groups {
            let [scores, offsets] = match self.letters {
                4 => group.align::<_, 4>(simd, &query, medians),
                _ => group.align::<_, 20>(simd, &query, medians),
            };
            alignments.extend((0..LANES).map(|lane| Alignment { score: scores[lane], offset: offsets[lane] }));
        });
        alignments.truncate(self.count);
        alignments
    }
}

impl Group {
    /// Each lane's best score, and the first offset that has it.
    #[inline(always)]
    fn align<S: Simd, const LETTERS: usize>(
        &self,
        simd: S,
        query: &[i16],
        medians: &[i16],
    ) -> [[i16; LANES]; 2] {
        let (query, columns) = (query.as_chunks::<LETTERS>().0, self.cells.as_chunks::<LETTERS>().0);
        let (widths, zero) = (i16x32::from_slice(simd, &self.widths), i16x32::splat(simd, 0));
        let (mut best, mut best_offset) = (i16x32::splat(simd, i16::MIN), zero);
        for offset in 1 - query.len() as i16..columns.len() as i16 {
            let (first_own, first_other) = ((-offset).max(0) as usize, offset.max(0) as usize);
            // The columns that each target has left.
            let room = widths - offset.max(0);
            let (mut score, mut left) = (zero, room);
            for ((own, &median), other) in
                query[first_own..].iter().zip(&medians[first_own..]).zip(&columns[first_other..])
            {
                let mut shared = left.simd_gt(0).select(i16x32::splat(simd, -median), zero);
                for letter in 0..LETTERS {
                    shared += i16x32::from_slice(simd, &other[letter]).min(own[letter]);
                }
                score += shared;
                left -= 1;
            }
            let is_better = score.simd_gt(best) & room.simd_gt(0);
            best = is_better.select(score, best);
            best_offset = is_better.select(i16x32::splat(simd, offset), best_offset);
        }
        [best.into(), best_offset.into()]
    }
}
