//! Telling DNA that has lost its CpG, and so can have islands, from DNA that has not.
//!
//! Base by base, a GC-rich bacterium is one long island. What sets an island apart is that it ends
//! soon, in depleted flanks. So this hidden Markov model reads whole records in windows, and has
//! the states of two kinds of DNA. Each kind mixes CpG-rich and CpG-poor states, in its own
//! proportions and lengths, and a record almost never changes its kind.

use std::ops::Range;
use std::sync::LazyLock;

use mendov_hmm::{Error, Functions, Graph, Table};
use mendov_runtime::{Isa, dispatch};
use mendov_seq::PackedDna;
use rayon::prelude::*;

use crate::blocks::Symbols;
use crate::spans::{Span, join, overlap, runs_above};

/// Bases in a window.
const WINDOW: usize = 256;

/// The chance, before it is read, that a record is undepleted. It is small so that a record too
/// short to show any flank, such as one promoter, gets the benefit of the doubt.
const UNDEPLETED_PRIOR: f64 = 0.0036;
/// The chance at each window that the kind of DNA is drawn anew.
const CHANGE_OF_KIND: f64 = 1e-10;
/// Neighbouring windows are not independent, so each likelihood is raised to this power.
const TEMPERING: f64 = 0.8;
/// No one window, which may be a simple repeat, tells against a state by more than this factor.
const LEAST_LIKELIHOOD: f64 = 0.0014;
/// The standard deviation of [`Window::skew`] in every state.
const SKEW_SPREAD: f64 = 11.5;

/// A mean and a standard deviation.
#[derive(Clone, Copy)]
struct Normal(f64, f64);

impl Normal {
    fn tempered_density(self, value: f64) -> f64 {
        let Self(mean, spread) = self;
        (TEMPERING * (-0.5 * ((value - mean) / spread).powi(2) - spread.ln())).exp()
    }
}

/// What the windows of a state look like.
#[derive(Clone, Copy)]
struct Look {
    gc: Normal,
    cpg_ratio: Normal,
    /// The mean of [`Window::skew`].
    skew: f64,
}

struct State {
    look: Look,
    /// The mean distance, in bases, after which the state is drawn anew from those of its kind.
    reach: f64,
    /// Its share of its kind of DNA.
    share: f64,
}

// The values were tuned together, to keep the islands of vertebrates and to lose the calls in
// other genomes, both whole and in pieces. They are not estimates for any one genome.
const GC_BACKGROUND: Look = Look { gc: Normal(0.515, 0.145), cpg_ratio: Normal(0.23, 0.097), skew: 5.6 };
const AT_BACKGROUND: Look = Look { gc: Normal(0.376, 0.06), cpg_ratio: Normal(0.415, 0.165), skew: 1.8 };
const ISLAND: Look = Look { gc: Normal(0.695, 0.092), cpg_ratio: Normal(0.77, 0.093), skew: 10.8 };
const FISH_ISLAND: Look = Look { gc: Normal(0.445, 0.085), cpg_ratio: Normal(0.89, 0.17), skew: -3.8 };
const GC_UNDEPLETED: Look = Look { gc: Normal(0.6, 0.117), cpg_ratio: Normal(0.91, 0.195), skew: 0.7 };
const AT_UNDEPLETED: Look = Look { gc: Normal(0.326, 0.056), cpg_ratio: Normal(0.945, 0.515), skew: -1.7 };

const DEPLETED: [State; 4] = [
    State { look: GC_BACKGROUND, reach: 2600.0, share: 0.695 },
    State { look: AT_BACKGROUND, reach: 14_000.0, share: 0.204 },
    State { look: ISLAND, reach: 390.0, share: 0.083 },
    State { look: FISH_ISLAND, reach: 220.0, share: 0.018 },
];
const UNDEPLETED: [State; 4] = [
    State { look: GC_UNDEPLETED, reach: 2800.0, share: 0.386 },
    State { look: AT_UNDEPLETED, reach: 13_000.0, share: 0.367 },
    // These two look like depleted DNA's states, so it is their lengths that tell: an island that
    // goes on and on, and a loss of CpG that soon ends, as in the transposons of plants.
    State { look: Look { skew: 4.6, ..ISLAND }, reach: 26_000.0, share: 0.131 },
    State { look: AT_BACKGROUND, reach: 760.0, share: 0.116 },
];
const STATES: usize = DEPLETED.len() + UNDEPLETED.len();

fn states() -> [&'static State; STATES] {
    std::array::from_fn(|i| DEPLETED.get(i).unwrap_or_else(|| &UNDEPLETED[i - DEPLETED.len()]))
}

fn is_undepleted(state: usize) -> bool {
    state >= DEPLETED.len()
}

/// The counts of a window.
struct Window {
    c: u32,
    g: u32,
    cpg: u32,
    /// ApG and CpT, less ApC and GpT. Mammals and birds have an excess, even within islands, and
    /// bacteria and their viruses do not.
    skew: i32,
}

// A symbol is a level of GC share, of CpG count and of skew.
const GC_LEVELS: usize = 28;
const GC_STEP: f32 = 1.0 / 32.0;
const CPG_LEVELS: usize = 24;
/// A step in the square root of the count, whose noise is about the same at every count.
const CPG_STEP: f32 = 1.0 / 3.0;
const SKEW_LEVELS: usize = 5;
const SKEW_STEP: i32 = 6;
const LEAST_SKEW: i32 = -12;
/// A window that is mostly N, or past the end; it says nothing.
const UNKNOWN: usize = GC_LEVELS * CPG_LEVELS * SKEW_LEVELS;

impl Window {
    /// The counts of a packed word, in fields of 16 bits that add up over a window. A pair counts where
    /// it starts. The skew is raised by 64, so that it is not negative.
    #[inline(always)]
    fn count([low, high]: [u64; 2], after: [u64; 2]) -> u64 {
        // The low bit of a code is set for C and T, and the high bit for G and T.
        let (next_low, next_high) = (low >> 1 | after[0] << 63, high >> 1 | after[1] << 63);
        let (c, g) = (low & !high, high & !low);
        let ag_or_ct = !high & next_high & !(low ^ next_low);
        let ac_or_gt = !low & next_low & !(high ^ next_high);
        let skew = ones(ag_or_ct) + ones(!ac_or_gt);
        ones(c) | ones(g) << 16 | ones(c & next_high & !next_low) << 32 | skew << 48
    }

    #[inline(always)]
    fn of_counts(sum: u64) -> Self {
        let (front, back) = (sum as u32, (sum >> 32) as u32);
        Self {
            c: front & 0xffff,
            g: front >> 16,
            cpg: back & 0xffff,
            skew: (back >> 16) as i32 - WINDOW as i32,
        }
    }

    #[inline(always)]
    fn symbol(&self, known: u32) -> u16 {
        // The geometric mean of C and G is what sets the expected CpG.
        let gc = 2.0 * ((self.c * self.g) as i32 as f32).sqrt() / known as i32 as f32;
        let root_cpg = ((self.cpg * WINDOW as u32) as i32 as f32 / known as i32 as f32).sqrt();
        let gc_level = level(gc / GC_STEP, GC_LEVELS);
        let cpg_level = level(root_cpg * CPG_STEP.recip() + 0.5, CPG_LEVELS);
        let skew_level = level((self.skew - LEAST_SKEW).max(0) as f32 / SKEW_STEP as f32, SKEW_LEVELS);
        let symbol = (gc_level * CPG_LEVELS as u32 + cpg_level) * SKEW_LEVELS as u32 + skew_level;
        if known < WINDOW as u32 / 2 { UNKNOWN as u16 } else { symbol as u16 }
    }
}

#[inline(always)]
fn ones(bits: u64) -> u64 {
    bits.count_ones().into()
}

/// The whole part of a value that is not negative, up to the last level.
#[inline(always)]
fn level(value: f32, levels: usize) -> u32 {
    // After adding 2^23 it stands in the lowest bits. A cast would not be compiled to vectors.
    (value.min(levels as f32 - 1.0).floor() + 8_388_608.0).to_bits() & 0xff
}

/// Fills `symbols` for the windows from `first` on. Each step is a loop of its own, which vectorises.
fn summarise(dna: &PackedDna, first: usize, symbols: &mut [u16]) {
    const WORDS: usize = WINDOW / 64;
    const GROUP: usize = 64;
    for (first, symbols) in (first..).step_by(GROUP).zip(symbols.chunks_mut(GROUP)) {
        let bases = first * WINDOW..(first + GROUP) * WINDOW;
        let mut known = [WINDOW as u32; GROUP];
        for run in dna.unknown_in(bases.clone()).chain(std::iter::once(dna.len()..bases.end)) {
            for window in run.start / WINDOW..run.end.div_ceil(WINDOW) {
                known[window - first] -=
                    overlap(&run, &(window * WINDOW..(window + 1) * WINDOW)).len() as u32;
            }
        }
        let (rest, mut padded) = (&dna.words()[first * WORDS..], Vec::new());
        let words: &[[u64; 2]; GROUP * WORDS + 1] = rest.first_chunk().unwrap_or_else(|| {
            padded.extend(rest.iter().chain(std::iter::repeat(&[0; 2])).take(GROUP * WORDS + 1));
            padded.first_chunk().expect("it was padded")
        });
        let (mut counts, mut found) = ([0; GROUP * WORDS], [0; GROUP]);
        dispatch!(Isa::current(), simd => {
            for word in 0..GROUP * WORDS {
                counts[word] = Window::count(words[word], words[word + 1]);
            }
            for (window, [a, b, c, d]) in counts.as_chunks::<WORDS>().0.iter().enumerate() {
                found[window] = Window::of_counts(a + b + c + d).symbol(known[window]);
            }
        });
        symbols.copy_from_slice(&found[..symbols.len()]);
    }
}

/// The likelihood of each symbol in each state, relative to the best state's.
fn emission_table() -> Result<Table, Error> {
    // Anscombe's transform, which gives a Poisson count a variance of a quarter.
    let stabilised = |count: f64| (count + 0.375).sqrt();
    let by_skew: [[f64; STATES]; SKEW_LEVELS] = std::array::from_fn(|level| {
        let skew = f64::from(LEAST_SKEW + level as i32 * SKEW_STEP) + f64::from(SKEW_STEP - 1) / 2.0;
        states().map(|state| Normal(state.look.skew, SKEW_SPREAD).tempered_density(skew))
    });
    let mut weights = Vec::with_capacity((UNKNOWN + 1) * STATES);
    for gc in (0..GC_LEVELS).map(|level| (level as f64 + 0.5) * f64::from(GC_STEP)) {
        let by_chance = WINDOW as f64 * gc * gc / 4.0;
        let by_gc = states().map(|state| state.look.gc.tempered_density(gc));
        let counts = states().map(|state| {
            let Normal(ratio, spread) = state.look.cpg_ratio;
            Normal(stabilised(ratio * by_chance), (1.0 + spread * spread * by_chance / ratio).sqrt() / 2.0)
        });
        for cpg in (0..CPG_LEVELS).map(|level| (level as f64 * f64::from(CPG_STEP)).powi(2)) {
            let by_cpg = counts.map(|count| count.tempered_density(stabilised(cpg)));
            for by_skew in &by_skew {
                let row: [f64; STATES] = std::array::from_fn(|i| by_gc[i] * by_cpg[i] * by_skew[i]);
                let scale = (1.0 - LEAST_LIKELIHOOD) / row.into_iter().fold(0.0, f64::max);
                weights.extend(row.map(|likelihood| likelihood * scale + LEAST_LIKELIHOOD));
            }
        }
    }
    weights.extend([1.0; STATES]);
    Table::new(STATES, weights)
}

/// The chain starts in equilibrium and is reversible, so both ends of a record are read alike.
fn graph() -> Result<Graph, Error> {
    let prior = |i| if is_undepleted(i) { UNDEPLETED_PRIOR } else { 1.0 - UNDEPLETED_PRIOR };
    let start: [f64; STATES] = std::array::from_fn(|i| prior(i) * states()[i].share);
    let redrawn = states().map(|state| 1.0 - (-(WINDOW as f64) / state.reach).exp());
    let row = |from: usize| {
        let mut entry: [f64; STATES] = std::array::from_fn(|to| {
            if is_undepleted(to) == is_undepleted(from) { start[to] * redrawn[to] } else { 0.0 }
        });
        mendov_prob::normalise(&mut entry);
        (0..STATES).map(move |to| {
            let within_kind = redrawn[from] * entry[to] + if to == from { 1.0 - redrawn[from] } else { 0.0 };
            (1.0 - CHANGE_OF_KIND) * within_kind + CHANGE_OF_KIND * start[to]
        })
    };
    Graph::dense(&start, &(0..STATES).flat_map(row).collect::<Vec<_>>())
}

static MODEL: LazyLock<(Graph, Table, Functions)> = LazyLock::new(|| {
    let undepleted: [f64; STATES] = std::array::from_fn(|state| f64::from(is_undepleted(state)));
    let model = || Ok::<_, Error>((graph()?, emission_table()?, Functions::one(&undepleted)?));
    model().expect("the built-in values make a model")
});

/// The stretches of each piece of DNA that are more likely undepleted than not, in order.
/// A piece is read as if it were a whole record.
pub(crate) fn undepleted(pieces: &[(&PackedDna, Range<usize>)]) -> Vec<Span> {
    const SHARE: usize = 1 << 13;
    let windows = |bases: &Range<usize>| bases.start / WINDOW..bases.end.div_ceil(WINDOW);
    // One window is too little to judge by.
    let judged: Vec<usize> = (0..pieces.len()).filter(|&i| 2 * pieces[i].1.len() >= 3 * WINDOW).collect();
    if judged.is_empty() {
        return Vec::new();
    }
    let mut all = vec![0; judged.iter().map(|&i| windows(&pieces[i].1).len()).sum()];
    let mut rest = &mut all[..];
    let mut symbols: Vec<&mut [u16]> = judged
        .iter()
        .map(|&i| rest.split_off_mut(..windows(&pieces[i].1).len()).unwrap_or_default())
        .collect();
    judged.par_iter().zip(&mut symbols).for_each(|(&i, symbols)| {
        let (dna, bases) = &pieces[i];
        let fill = |(share, symbols)| summarise(dna, windows(bases).start + share * SHARE, symbols);
        if symbols.len() > SHARE {
            symbols.par_chunks_mut(SHARE).enumerate().for_each(fill);
        } else {
            fill((0, symbols));
        }
    });
    let (graph, table, is_undepleted) = &*MODEL;
    let sequences: Vec<&[u16]> = symbols.iter().map(|symbols| &**symbols).collect();
    let runs = runs_above(graph, &Symbols { sequences: &sequences, table }, is_undepleted, 0.5)
        .expect("every state can give every window");
    let in_bases = |(sequence, run): Span| {
        let bases = &pieces[judged[sequence]].1;
        let place = |window: usize| ((windows(bases).start + window) * WINDOW).clamp(bases.start, bases.end);
        (judged[sequence], place(run.start)..place(run.end))
    };
    join(runs.into_iter().map(in_bases), 0)
}

#[cfg(test)]
mod tests {
    use mendov_seq::dna::{A, C, G, N, T};
    use rand::Rng;

    use super::*;

    #[test]
    fn symbols_equal_counting_base_by_base() {
        let rng = &mut mendov_prob::random::stream(1, 0);
        let mut codes: Vec<u8> = (0..3000).map(|_| rng.random_range(0..4)).collect();
        // N reads as A, so each run is followed by a T, which makes no counted pair with it.
        for run in [300..310, 400..401, 700..1400] {
            codes[run.end] = T;
            codes[run].fill(N);
        }
        let mut symbols = [0; 11];
        summarise(&PackedDna::from_codes(&codes), 1, &mut symbols);
        for (index, &found) in (1..).zip(&symbols) {
            let bases = index * WINDOW..codes.len().min((index + 1) * WINDOW);
            let count = |word: &[u8]| bases.clone().filter(|&i| codes[i..].starts_with(word)).count() as u32;
            let skew = (count(&[A, G]) + count(&[C, T])) as i32 - (count(&[A, C]) + count(&[G, T])) as i32;
            let window = Window { c: count(&[C]), g: count(&[G]), cpg: count(&[C, G]), skew };
            assert_eq!(found, window.symbol(bases.len() as u32 - count(&[N])));
        }
    }
}
