//! A profile from one sequence, by a substitution matrix and the probabilities of gaps.

use mendov_io::{Error, Result};
use mendov_seq::{Alphabet, Record};

use crate::build::{calibrated, check_nodes};
use crate::format::CONSENSUS;
use crate::prior::background;
use crate::{Marks, Profile, Transitions};

/// The probability of each base in a relative, given A, C, G or T. These are nhmmer's figures.
const DNA: [f64; 16] = [
    0.56859, 0.13257, 0.14942, 0.14942, 0.13592, 0.56017, 0.12059, 0.18332, 0.14500, 0.11413, 0.60963,
    0.13123, 0.14797, 0.17706, 0.13392, 0.54105,
];

/// How the relatives of a sequence differ from it.
///
/// ```
/// use mendov_profile::Mutations;
/// use mendov_seq::Record;
///
/// let profile = Mutations::of_dna().profile(&Record::new("site", "GAATTC"), 1)?;
/// assert_eq!(profile.consensus(), "gaattc");
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mutations {
    alphabet: Alphabet,
    /// A row for each letter, in proportion to the probabilities of its pairs.
    pairs: Vec<f64>,
    /// The probability of opening an insertion, and also that of a deletion. It is below a half.
    pub open: f64,
    /// The probability that a gap goes on. It is below one.
    pub extend: f64,
}

impl Mutations {
    /// As in nhmmer.
    pub fn of_dna() -> Self {
        Self::of_pairs(Alphabet::dna(), DNA.into())
    }

    /// From a matrix of scores in any unit, by the codes of two letters. Gaps are as in phmmer or nhmmer.
    pub fn of_scores(alphabet: &Alphabet, score: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let (f, letters) = (background(alphabet), alphabet.len());
        let cells = (0..letters * letters).map(|cell| (cell / letters, cell % letters));
        let chance: Vec<(f64, f64)> = cells.map(|(a, b)| (f[a] * f[b], score(a, b))).collect();
        let highest = chance.iter().fold(0.0, |highest, &(_, score)| score.max(highest));
        if highest <= 0.0 || chance.iter().map(|(p, score)| p * score).sum::<f64>() >= 0.0 {
            return Err(Error::new(
                "the matrix needs a positive score, and a negative one on average; choose another `matrix`",
            ));
        }
        // The scores are log-odds in the unit that makes the pairs add up to one (Karlin and Altschul 1990).
        let pair = |lambda: f64| move |&(p, score): &(f64, f64)| p * (lambda * score).exp();
        // A matrix has few distinct scores, and each needs one exponential.
        let mut sorted = chance.clone();
        sorted.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
        let pooled = |equal: &[(f64, f64)]| (equal.iter().map(|(p, _)| p).sum(), equal[0].1);
        let by_score: Vec<(f64, f64)> = sorted.chunk_by(|a, b| a.1 == b.1).map(pooled).collect();
        let (mut low, mut high) = (0.0_f64, 20.0 / highest);
        for _ in 0..40 {
            let lambda = low.midpoint(high);
            *(if by_score.iter().map(pair(lambda)).sum::<f64>() < 1.0 { &mut low } else { &mut high }) =
                lambda;
        }
        Ok(Self::of_pairs(alphabet.clone(), chance.iter().map(pair(high)).collect()))
    }

    fn of_pairs(alphabet: Alphabet, pairs: Vec<f64>) -> Self {
        let (open, extend) = if alphabet.is_dna() { (0.03125, 0.75) } else { (0.02, 0.4) };
        Self { alphabet, pairs, open, extend }
    }

    /// DNA or protein.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The probabilities of a relative's letter, given a code that may be ambiguous.
    fn relatives(&self, code: u32) -> Vec<f64> {
        let mut row = vec![0.0; self.alphabet.len()];
        for &letter in self.alphabet.members(code) {
            let pairs = &self.pairs[letter as usize * row.len()..];
            row.iter_mut().zip(pairs).for_each(|(sum, pair)| *sum += pair);
        }
        mendov_prob::normalise(&mut row);
        row
    }

    /// The codes that become a record's nodes: all but a final stop.
    pub(crate) fn codes(&self, record: &Record) -> Result<Vec<u8>> {
        Record::alphabet_of(std::slice::from_ref(record), Some(&self.alphabet))?;
        let mut codes = record.codes(&self.alphabet);
        codes.pop_if(|code| self.alphabet.code("*") == Some((*code).into()));
        if codes.is_empty() {
            return Err(record.error("this query is empty; give it a sequence, or remove its header"));
        }
        check_nodes(codes.len()).map_err(|cause| record.error(cause))?;
        Ok(codes)
    }

    /// A calibrated profile with a node for each letter. `seed` is for the calibration.
    pub fn profile(&self, record: &Record, seed: u64) -> Result<Profile> {
        let (codes, &Self { open, extend, .. }) = (self.codes(record)?, self);
        let kinds = 0..self.alphabet.code_count() as u32;
        let rows: Vec<Vec<f64>> = kinds.clone().map(|code| self.relatives(code)).collect();
        let mark = |code: u32| {
            let (mut marks, letter) = (Marks::default(), self.alphabet.spelling(code).as_bytes()[0]);
            let kept = rows[code as usize].get(code as usize).copied().unwrap_or(0.0);
            marks.letters[CONSENSUS] = Some(Profile::in_case(&self.alphabet, letter, kept));
            marks
        };
        let marks: Vec<Marks> = kinds.map(mark).collect();
        let usual =
            Transitions::from([1.0 - 2.0 * open, open, open, 1.0 - extend, extend, 1.0 - extend, extend]);
        let mut transitions = vec![usual; codes.len() + 1];
        transitions[0] = Transitions { dm: 1.0, dd: 0.0, ..usual };
        transitions[codes.len()] = Transitions { mm: 1.0 - open, md: 0.0, ..transitions[0] };
        let profile = Profile {
            name: mendov_seq::id_as_word(&record.id),
            accession: None,
            description: Some(record.description.clone()).filter(|text| !text.is_empty()),
            gathering: None,
            calibration: None,
            composition: None,
            notes: vec![("NSEQ".into(), "1".into())],
            alphabet: self.alphabet.clone(),
            matches: codes.iter().flat_map(|&code| &rows[usize::from(code)]).copied().collect(),
            inserts: background(&self.alphabet).repeat(codes.len() + 1),
            transitions,
            marks: codes.iter().map(|&code| marks[usize::from(code)]).collect(),
        };
        Ok(calibrated(profile, seed))
    }
}
