//! Fitting a chain of any order by counting words.

use mendov_io::{Error, Result, Row};
use mendov_runtime::{Isa, dispatch};
use mendov_seq::{Alphabet, PackedDna, Symbols};

use crate::{Predictor, Sparse};

/// Packed DNA is counted in words of this many bases, each of which holds several shorter ones.
const LONG: usize = 8;

/// How often each letter follows each context. No word spans an ambiguity code or two sequences.
///
/// ```
/// use mendov_seq::Alphabet;
///
/// let mut counts = mendov_chain::Counts::new(&Alphabet::dna(), 1)?;
/// counts.add([0_u8, 1, 0, 2][..].into());
/// assert_eq!(counts.fit(1, 0.0)?.matrix().get(0, 1), 0.5);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Counts {
    alphabet: Alphabet,
    /// By the letters before it, up to the order; each position is counted once, at its longest.
    words: Vec<Vec<u64>>,
    /// Long words by their two bit planes, and at most how many there are.
    long: (Vec<u32>, usize),
}

/// How well one order explains the letters that have a full context at the highest order.
#[derive(Clone, Copy, Debug, PartialEq, Row)]
pub struct OrderScore {
    /// The length of a context.
    pub order: usize,
    /// Contexts × (letters − 1).
    pub parameters: usize,
    /// At the maximum-likelihood fit.
    pub log_likelihood: f64,
    /// The Bayesian information criterion; lower is better.
    pub bic: f64,
}

impl Counts {
    /// The most contexts × letters.
    pub const MOST_WORDS: usize = 1 << 26;

    /// Counts for every order up to `order`.
    pub fn new(alphabet: &Alphabet, order: usize) -> Result<Self> {
        let letters = alphabet.len();
        if order > 25 || letters.checked_pow(order as u32 + 1).is_none_or(|words| words > Self::MOST_WORDS) {
            return Err(Error::new(format_args!(
                "order {order} over {letters} letters has more than {} words; lower the order",
                Self::MOST_WORDS
            )));
        }
        Ok(Self {
            alphabet: alphabet.clone(),
            words: (1..=order + 1).map(|length| vec![0; letters.pow(length as u32)]).collect(),
            long: (Vec::new(), 0),
        })
    }

    fn order(&self) -> usize {
        self.words.len() - 1
    }

    /// Counts a sequence.
    pub fn add(&mut self, sequence: Symbols<'_>) {
        self.add_after(sequence, 0);
    }

    /// Counts all but the first `skipped` letters.
    fn add_after(&mut self, sequence: Symbols<'_>, skipped: usize) {
        let (letters, order) = (self.alphabet.len(), self.order());
        let (oldest, mut word, mut length) = (letters.pow(order as u32), 0, 0);
        for (position, letter) in sequence.iter().map(|code| code as usize).enumerate() {
            if letter >= letters {
                (word, length) = (0, 0);
                continue;
            }
            word = word * letters + letter;
            self.words[length][word] += u64::from(position >= skipped);
            if length == order {
                word -= sequence.at(position - order) as usize * oldest;
            } else {
                length += 1;
            }
        }
    }

    /// Counts packed DNA, several positions at a time.
    pub fn add_packed(&mut self, dna: &PackedDna) {
        const PIECE: usize = 1 << 20;
        assert!(self.alphabet.is_dna());
        let (order, mut start) = (self.order(), 0);
        for gap in dna.unknown().iter().cloned().chain(std::iter::once(dna.len()..dna.len())) {
            let (first, end) = (std::mem::replace(&mut start, gap.end), gap.start);
            let mut done = first;
            if order < LONG && end - first >= 256 {
                self.add(dna.codes(first..first + order)[..].into());
                done = self.add_long_words(dna, first, end) + order;
            }
            for from in (done..end).step_by(PIECE) {
                let context = order.min(from - first);
                self.add_after(dna.codes(from - context..end.min(from + PIECE))[..].into(), context);
            }
        }
    }

    /// Counts the words that start from `position` on, and returns the first start it left out.
    fn add_long_words(&mut self, dna: &PackedDna, mut position: usize, end: usize) -> usize {
        let stride = LONG - self.order();
        let per_load = (64 - LONG) / stride + 1;
        while position + 64 <= end {
            if self.long.1 > 1 << 31 {
                self.settle();
            }
            let loads = ((end - position - 64) / (per_load * stride) + 1).min(1 << 24);
            self.long.0.resize(1 << (2 * LONG), 0);
            self.long.1 += loads * per_load;
            let table = &mut self.long.0[..1 << (2 * LONG)];
            dispatch!(Isa::current(), simd => for _ in 0..loads {
                let [mut low, mut high] = dna.planes(position);
                for _ in 0..per_load {
                    table[usize::from(low as u8) | usize::from(high as u8) << LONG] += 1;
                    (low, high) = (low >> stride, high >> stride);
                }
                position += per_load * stride;
            });
        }
        position
    }

    /// Moves the long words' counts to the words inside them.
    fn settle(&mut self) {
        let order = self.order();
        for (planes, count) in
            std::mem::take(&mut self.long).0.into_iter().enumerate().filter(|entry| entry.1 > 0)
        {
            let long =
                (0..LONG).fold(0, |word, i| word << 2 | (planes >> i & 1) | (planes >> (LONG + i) & 1) << 1);
            (0..LONG - order).for_each(|shift| {
                self.words[order][long >> (2 * shift) & ((4 << (2 * order)) - 1)] += u64::from(count)
            });
        }
    }

    /// The count of each word of `order + 1` letters, among positions with `context` letters or
    /// more before them.
    fn marginal(&mut self, order: usize, context: usize) -> Vec<u64> {
        self.settle();
        let mut totals = vec![0; self.words[order].len()];
        for piece in self.words[context..].iter().flat_map(|words| words.chunks(self.words[order].len())) {
            totals.iter_mut().zip(piece).for_each(|(total, count)| *total += count);
        }
        totals
    }

    /// The count of each letter after each context of `order` letters, in alphabetical order.
    pub fn table(&mut self, order: usize) -> Vec<u64> {
        self.marginal(order, order)
    }

    /// Every order up to the highest, compared on the same positions.
    pub fn compare_orders(&mut self) -> Vec<OrderScore> {
        let (letters, highest) = (self.alphabet.len(), self.order());
        let score = |order| {
            let counts = self.marginal(order, highest);
            let of_row = |row: &[u64]| {
                let total = row.iter().sum::<u64>() as f64;
                row.iter()
                    .filter(|&&count| count > 0)
                    .map(|&count| count as f64 * (count as f64 / total).ln())
                    .sum::<f64>()
            };
            let (log_likelihood, parameters) =
                (counts.chunks(letters).map(of_row).sum::<f64>(), counts.len() / letters * (letters - 1));
            OrderScore {
                order,
                log_likelihood,
                parameters,
                bic: parameters as f64 * (counts.iter().sum::<u64>().max(1) as f64).ln()
                    - 2.0 * log_likelihood,
            }
        };
        (0..=highest).map(score).collect()
    }

    /// The chain of one order. A context that was never seen gets equal probabilities.
    pub fn fit(&mut self, order: usize, pseudocount: f64) -> Result<Predictor> {
        if order > self.order() || !(0.0..1e100).contains(&pseudocount) {
            return Err(Error::new(
                "the order must have been counted, and the pseudocount must be 0 or more",
            ));
        }
        let (letters, mut matrix) = (self.alphabet.len(), Sparse::new(self.alphabet.len()));
        for row in self.table(order).chunks(letters) {
            let total = row.iter().sum::<u64>() as f64 + pseudocount * letters as f64;
            matrix.push_row(
                row.iter()
                    .map(|&count| {
                        if total > 0.0 { (count as f64 + pseudocount) / total } else { 1.0 / letters as f64 }
                    })
                    .enumerate(),
            );
        }
        Ok(Predictor { alphabet: self.alphabet.clone(), order, matrix })
    }
}

/// Wilson's 95% interval for the probability behind `count` of `total`.
///
/// ```
/// let [lower, upper] = mendov_chain::wilson_interval(81, 263);
/// assert!((lower - 0.2553).abs() < 1e-4 && (upper - 0.3662).abs() < 1e-4);
/// ```
pub fn wilson_interval(count: u64, total: u64) -> [f64; 2] {
    const Z: f64 = 1.959_963_984_540_054;
    let (k, n) = (count as f64, total as f64);
    let reach = Z * (k * (n - k) / n.max(1.0) + Z * Z / 4.0).sqrt();
    let end = |sign: f64| (k + Z * Z / 2.0 + sign * reach) / (n + Z * Z);
    [if count == 0 { 0.0 } else { end(-1.0) }, if count == total { 1.0 } else { end(1.0) }]
}
