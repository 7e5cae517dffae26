//! Gibbs sampling of the Ising model, one colour of the checkerboard at a time.
//!
//! The lattice gets a border, and its rows are laid end to end with an odd stride. Then even and
//! odd places are the two colours, and each colour is one flat array whose four neighbours are the
//! other array at four fixed shifts. On a torus the border repeats the opposite edge.

use mendov_runtime::fearless_simd::{prelude::*, u8x32, u64x4};
use mendov_runtime::{Isa, dispatch};
use rand::{Rng, RngCore};

use super::{Ising, Start};
use crate::{Result, Sampler, Stream};

const LANES: usize = 32;

/// A cell holds its spin plus one, so four neighbours add up to an index from 0 to 8.
const DOWN: u8 = 0;
const ABSENT: u8 = 1;
const UP: u8 = 2;

/// What a place is: outside the lattice, or a site that is updated alone or in vectors.
const BORDER: u8 = 0;
const SEAM: u8 = 1;
const BULK: u8 = 2;

/// The spins of one chain. A step is one sweep.
#[derive(Clone, Debug)]
pub struct Lattice {
    model: Ising,
    stride: usize,
    /// Place p is entry p / 2 of colour p % 2.
    cells: [Vec<u8>; 2],
    roles: [Vec<u8>; 2],
    /// Places in the border of a torus, each with the place it repeats.
    copies: Vec<(u32, u32)>,
    /// The chance of an up spin times 2⁶⁴, for each sum of neighbours.
    chances: [u64; 9],
}

impl Lattice {
    /// The lattice of chain number `chain`, before its first sweep.
    pub fn new(model: Ising, start: Start, chain: usize, rng: &mut Stream) -> Result<Self> {
        model.check()?;
        let (n, stride) = (model.size, (model.size + 2) | 1);
        let chances = std::array::from_fn(|sum| {
            let pull = model.coupling * (sum as f64 - 4.0) + model.field;
            (2_f64.powi(64) / (1.0 + (-2.0 * pull / model.temperature).exp())) as u64
        });
        let filled = |value| [(); 2].map(|()| vec![value; (n + 2) * stride / 2 + 2 * LANES]);
        let mut lattice =
            Self { model, stride, cells: filled(ABSENT), roles: filled(BORDER), copies: Vec::new(), chances };
        let up = if model.field == 0.0 { chain.is_multiple_of(2) } else { model.field > 0.0 };
        for row in 0..n {
            for column in 0..n {
                let place = lattice.place(row, column);
                let is_up = match start {
                    Start::Ordered => up ^ (model.coupling < 0.0 && (row + column) % 2 == 1),
                    Start::Random => rng.random(),
                };
                lattice.set(place, is_up);
                let on_seam = lattice.has_seam() && row.max(column) == n - 1;
                lattice.roles[place % 2][place / 2] = if on_seam { SEAM } else { BULK };
            }
        }
        for i in (0..n).filter(|_| model.torus) {
            let ends =
                [(0, i), (n - 1, i), (i, 0), (i, n - 1)].map(|(row, column)| lattice.place(row, column));
            let [top, bottom, left, right] = ends;
            let copies =
                [(top - stride, bottom), (bottom + stride, top), (left - 1, right), (right + 1, left)];
            lattice.copies.extend(copies.map(|(to, from)| (to as u32, from as u32)));
        }
        lattice.repeat_edges();
        Ok(lattice)
    }

    /// Whether the spin in this row and column, counted from 0, is up.
    pub fn is_up(&self, row: usize, column: usize) -> bool {
        self.cell(self.place(row, column)) == UP
    }

    /// The energy, absolute magnetisation and magnetisation, each for one site.
    pub fn observe(&self) -> [f64; 3] {
        let (bonds, spins) = dispatch!(Isa::current(), _simd => self.sums());
        let (bonds, spins, sites) = (bonds as f64, spins as f64, self.model.size.pow(2) as f64);
        [
            -(self.model.coupling * bonds + self.model.field * spins) / sites,
            spins.abs() / sites,
            spins / sites,
        ]
    }

    /// On a torus of odd size, sites of one colour meet where the edges join.
    fn has_seam(&self) -> bool {
        self.model.torus && self.model.size % 2 == 1
    }

    fn place(&self, row: usize, column: usize) -> usize {
        (row + 1) * self.stride + column + 1
    }

    fn cell(&self, place: usize) -> u8 {
        self.cells[place % 2][place / 2]
    }

    fn set(&mut self, place: usize, is_up: bool) {
        self.cells[place % 2][place / 2] = if is_up { UP } else { DOWN };
    }

    fn repeat_edges(&mut self) {
        let cells = self.cells.each_mut().map(|cells| &mut cells[..]);
        for &(to, from) in &self.copies {
            cells[to as usize % 2][to as usize / 2] = cells[from as usize % 2][from as usize / 2];
        }
    }

    /// The first entry of a colour to visit, how many (in whole vectors), and the other colour's
    /// entries to the left of the first, above it, to its right and below it.
    fn span(&self, colour: usize) -> (usize, usize, [usize; 4]) {
        let (first, stride) = (self.place(0, 0) + colour, self.stride);
        let count = (self.model.size * stride).div_ceil(2).next_multiple_of(LANES);
        (first / 2, count, [first - 1, first - stride, first + 1, first + stride].map(|place| place / 2))
    }

    /// Draws every bulk site of one colour. One random byte decides a site, unless it ties with the
    /// first byte of the chance; then further bits do.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, colour: usize, shared: &mut Stream) {
        let (first, count, shifts) = self.span(colour);
        let [even, odd] = &mut self.cells;
        let (own, other) = if colour == 0 { (even, &*odd) } else { (odd, &*even) };
        let own = own[first..first + count].as_chunks_mut::<LANES>().0;
        let roles = self.roles[colour][first..first + count].as_chunks::<LANES>().0;
        let [left, above, right, below] =
            shifts.map(|shift| other[shift..shift + count].as_chunks::<LANES>().0);
        let leading: [u8; LANES] = std::array::from_fn(|lane| (self.chances[(lane % 16).min(8)] >> 56) as u8);
        let (leading, mut rng) = (u8x32::from_slice(simd, &leading), shared.clone());
        for (i, own) in own.iter_mut().enumerate() {
            let sums = u8x32::from_slice(simd, &left[i])
                + u8x32::from_slice(simd, &above[i])
                + u8x32::from_slice(simd, &right[i])
                + u8x32::from_slice(simd, &below[i]);
            let words = [rng.next_u64(), rng.next_u64(), rng.next_u64(), rng.next_u64()];
            let random: u8x32<S> = u64x4::from_slice(simd, &words).bitcast();
            let chance = leading.swizzle_dyn_within_blocks(sums);
            let in_bulk = u8x32::from_slice(simd, &roles[i]).simd_eq(u8x32::splat(simd, BULK));
            let drawn = random.simd_lt(chance).select(u8x32::splat(simd, UP), u8x32::splat(simd, DOWN));
            in_bulk.select(drawn, u8x32::from_slice(simd, own)).store_slice(own);
            let mut ties = (random.simd_eq(chance) & in_bulk).to_bitmask();
            while ties != 0 {
                let lane = ties.trailing_zeros() as usize;
                let is_up = rng.next_u64() < self.chances[usize::from(sums[lane])] << 8;
                own[lane] = UP * u8::from(is_up);
                ties &= ties - 1;
            }
        }
        *shared = rng;
        self.repeat_edges();
    }

    /// Draws the last row and column one site after another.
    fn update_seam(&mut self, rng: &mut Stream) {
        let last = self.model.size - 1;
        let (before, after) = (|i| if i == 0 { last } else { i - 1 }, |i| if i == last { 0 } else { i + 1 });
        for (row, column) in (0..last).map(|row| (row, last)).chain((0..=last).map(|column| (last, column))) {
            let around =
                [(before(row), column), (after(row), column), (row, before(column)), (row, after(column))];
            let sum: u8 = around.map(|(row, column)| self.cell(self.place(row, column))).iter().sum();
            self.set(self.place(row, column), rng.next_u64() < self.chances[usize::from(sum)]);
        }
        self.repeat_edges();
    }

    /// Σ sᵢsⱼ over each site's bonds to the right and below, and Σ sᵢ.
    #[inline(always)]
    fn sums(&self) -> (i64, i64) {
        // A lane's sum of this many terms from −2 to 2 fits a byte.
        const RUN: usize = 63 * LANES;
        let (mut bonds, mut spins) = (0, 0);
        for colour in 0..2 {
            let (first, count, [_, _, right, below]) = self.span(colour);
            for start in (0..count).step_by(RUN) {
                let length = RUN.min(count - start);
                let (own, other) = (&self.cells[colour], &self.cells[1 - colour]);
                let [own, roles, right, below] =
                    [(own, first), (&self.roles[colour], first), (other, right), (other, below)]
                        .map(|(cells, shift)| cells[shift + start..][..length].as_chunks::<LANES>().0);
                let (mut lane_bonds, mut lane_spins) = ([0_i8; LANES], [0_i8; LANES]);
                for (((own, roles), right), below) in own.iter().zip(roles).zip(right).zip(below) {
                    for lane in 0..LANES {
                        let is_site = -i8::from(roles[lane] != BORDER);
                        let (spin, down) = ((own[lane] as i8).wrapping_sub(1), -i8::from(own[lane] == DOWN));
                        let pair = (right[lane].wrapping_add(below[lane]) as i8).wrapping_sub(2);
                        lane_bonds[lane] =
                            lane_bonds[lane].wrapping_add((pair ^ down).wrapping_sub(down) & is_site);
                        lane_spins[lane] = lane_spins[lane].wrapping_add(spin & is_site);
                    }
                }
                bonds += i64::from(lane_bonds.iter().map(|&x| i16::from(x)).sum::<i16>());
                spins += i64::from(lane_spins.iter().map(|&x| i16::from(x)).sum::<i16>());
            }
        }
        (bonds, spins)
    }
}

impl Sampler for Lattice {
    type State = Self;

    fn step(&mut self, rng: &mut Stream) -> Result<()> {
        mendov_runtime::check_interrupt();
        for colour in 0..2 {
            dispatch!(Isa::current(), simd => self.update(simd, colour, rng));
        }
        if self.has_seam() {
            self.update_seam(rng);
        }
        Ok(())
    }

    fn state(&self) -> &Self {
        self
    }
}
