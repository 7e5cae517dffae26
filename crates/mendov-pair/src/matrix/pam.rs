//! PAM matrices: log-odds of the powers of a mutation chain.

use mendov_chain::Chain;
use mendov_io::{Error, Result, excerpt};
use mendov_seq::Alphabet;

use super::{Matrix, Rounding};

/// The rates of Dayhoff, Schwartz and Orcutt (1978) as PAML gives them: `a` becomes `b` in
/// proportion to their entry times the frequency of `b`. The entries are a lower triangle.
const ORDER: &str = "ARNDCQEGHILKMFPSTWYV";
#[rustfmt::skip]
const EXCHANGES: [u16; 190] = [
    27,
    98, 32,
    120, 0, 905,
    36, 23, 0, 0,
    89, 246, 103, 134, 0,
    198, 1, 148, 1153, 0, 716,
    240, 9, 139, 125, 11, 28, 81,
    23, 240, 535, 86, 28, 606, 43, 10,
    65, 64, 77, 24, 44, 18, 61, 0, 7,
    41, 15, 34, 0, 0, 73, 11, 7, 44, 257,
    26, 464, 318, 71, 0, 153, 83, 27, 26, 46, 18,
    72, 90, 1, 0, 0, 114, 30, 17, 0, 336, 527, 243,
    18, 14, 14, 0, 0, 0, 0, 15, 48, 196, 157, 0, 92,
    250, 103, 42, 13, 19, 153, 51, 34, 94, 12, 32, 33, 17, 11,
    409, 154, 495, 95, 161, 56, 79, 234, 35, 24, 17, 96, 62, 46, 245,
    371, 26, 229, 66, 16, 53, 34, 30, 22, 192, 33, 136, 104, 13, 78, 550,
    0, 201, 23, 0, 0, 0, 0, 0, 27, 0, 46, 0, 0, 76, 0, 75, 0,
    24, 8, 95, 0, 96, 0, 22, 0, 127, 37, 28, 13, 0, 698, 0, 34, 42, 61,
    208, 24, 15, 18, 49, 35, 37, 54, 44, 889, 175, 10, 258, 12, 48, 30, 157, 0, 28,
];
const FREQUENCIES: [f64; 20] = [
    0.087127, 0.040904, 0.040432, 0.046872, 0.033474, 0.038255, 0.049530, 0.088612, 0.033618, 0.036886,
    0.085357, 0.080482, 0.014753, 0.039772, 0.050680, 0.069577, 0.058542, 0.010494, 0.029916, 0.064718,
];

/// How letters change over a distance of one.
///
/// ```
/// use mendov_pair::{Mutation, Rounding};
///
/// let pam250 = Mutation::dayhoff().matrix(250.0, Rounding { per_bit: 3.0, digits: 0 })?;
/// assert_eq!(pam250.get("W", "W"), Some(17.0));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mutation {
    alphabet: Alphabet,
    /// Its states are the letters' codes.
    chain: Chain,
}

impl Mutation {
    /// Dayhoff's PAM1, which changes 1% of the amino acids.
    pub fn dayhoff() -> Self {
        let alphabet = Alphabet::protein();
        let places: Vec<usize> = alphabet.symbols().iter().filter_map(|letter| ORDER.find(letter)).collect();
        let exchange = |i: usize, j: usize| f64::from(EXCHANGES[i.max(j) * (i.max(j) - 1) / 2 + i.min(j)]);
        let frequencies: Vec<f64> = places.iter().map(|&place| FREQUENCIES[place]).collect();
        Self::one_percent(alphabet, &frequencies, |a, b| exchange(places[a], places[b])).expect("valid rates")
    }

    /// A chain that changes 1% of the bases, in which a transition is `kappa` times as likely as
    /// each transversion (Kimura 1980).
    pub fn dna(kappa: f64) -> Result<Self> {
        if !(0.0..=1e6).contains(&kappa) {
            return Err(Error::usage(
                "the ratio of a transition to a transversion must be from 0 to a million",
            ));
        }
        Self::one_percent(Alphabet::dna(), &[0.25; 4], |a, b| if a ^ b == 2 { kappa } else { 1.0 })
    }

    fn one_percent(
        alphabet: Alphabet,
        frequencies: &[f64],
        exchange: impl Fn(usize, usize) -> f64,
    ) -> Result<Self> {
        let size = frequencies.len();
        let rate = |a: usize, b: usize| if a == b { 0.0 } else { exchange(a, b) * frequencies[b] };
        let leaving = |a: usize| (0..size).map(|b| rate(a, b)).sum::<f64>();
        let scale = 0.01 / (0..size).map(|a| frequencies[a] * leaving(a)).sum::<f64>();
        let step = |a: usize, b: usize| if a == b { 1.0 - scale * leaving(a) } else { scale * rate(a, b) };
        Ok(Self { alphabet, chain: dense(size, step)? })
    }

    /// From a chain whose states are the four bases or the twenty amino acids, in any order.
    pub fn new(chain: &Chain) -> Result<Self> {
        let alphabet = if chain.size() == 4 { Alphabet::dna() } else { Alphabet::protein() };
        let state = |code: u32| {
            let found = (0..chain.size()).find(|&state| alphabet.code(&*chain.name(state)) == Some(code));
            found.filter(|_| chain.size() == alphabet.len())
        };
        let Some(states) = (0..alphabet.len() as u32).map(state).collect::<Option<Vec<_>>>() else {
            return Err(Error::new(format_args!(
                "the chain has {} states from '{}' on; name them by the letters of the 4 bases or 20 amino acids",
                chain.size(),
                excerpt(chain.name(0).as_bytes())
            )));
        };
        if chain.classes().all.len() > 1 {
            return Err(Error::new(
                "some letter of the chain can never become some other; give every letter a way",
            ));
        }
        Ok(Self { chain: dense(states.len(), |a, b| chain.matrix().get(states[a], states[b]))?, alphabet })
    }

    /// Half bits, and thirds from a distance of 170, where scores grow small.
    pub fn usual_rounding(distance: f64) -> Rounding {
        Rounding { per_bit: if distance < 170.0 { 2.0 } else { 3.0 }, digits: 0 }
    }

    /// The log-odds after `distance` steps, against the stationary distribution. A fraction of a
    /// step is a step that is taken with that probability.
    pub fn matrix(&self, distance: f64, rounding: Rounding) -> Result<Matrix> {
        if !(1e-6..=1e6).contains(&distance) {
            return Err(Error::usage("a PAM distance must lie from a millionth to a million"));
        }
        let (size, part) = (self.alphabet.len(), distance.fract());
        let whole = Chain::matrix_after(std::slice::from_ref(&self.chain), distance as u64)?;
        let rest =
            dense(size, |a, b| part * self.chain.matrix().get(a, b) + if a == b { 1.0 - part } else { 0.0 })?;
        let after = Chain::matrix_after(&[whole, rest], 2)?;
        let frequencies = self.chain.stationary(&self.chain.classes(), 0)?.to_f64();
        let pairs: Vec<f64> = (0..size * size)
            .map(|i| frequencies[i / size] * after.matrix().get(i / size, i % size))
            .collect();
        Matrix::of_pairs(&format!("PAM{distance}"), &self.alphabet, &pairs, rounding)
    }
}

fn dense(size: usize, step: impl Fn(usize, usize) -> f64) -> Result<Chain> {
    Chain::dense(&(0..size * size).map(|i| step(i / size, i % size)).collect::<Vec<_>>())
}
