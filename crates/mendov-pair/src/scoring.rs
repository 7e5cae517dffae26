//! Scores and gap costs as the whole numbers that the kernels add.

use mendov_io::{Error, Result};

use crate::Matrix;

/// Every code of DNA and protein is below this, and so is the code that pads a lane.
pub(crate) const CODES: usize = 32;

/// What a gap costs: `open` for its first position and `extend` for each further one. BLAST's
/// "11 and 1" are 12 and 1 here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gaps {
    /// At least `extend`.
    pub open: f64,
    /// Zero or more.
    pub extend: f64,
}

/// A matrix and gap costs, multiplied until they are whole.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scoring {
    /// By the query's code, then the target's.
    pub table: [[i32; CODES]; CODES],
    /// The codes below this are not ambiguous.
    pub letters: u8,
    pub open: i32,
    pub extend: i32,
    /// The table's range, which includes zero.
    pub lowest: i32,
    pub highest: i32,
    /// What the user's numbers were multiplied by.
    pub factor: f64,
}

/// The least factor that makes numbers of up to three decimals whole.
pub(crate) fn whole_factor(numbers: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let is_whole = |x: f64| (x - x.round()).abs() < 1e-6 && (x == 0.0 || x.abs() > 0.5);
    let factors = (1..=1000).filter(|factor| 1000 % factor == 0).map(f64::from);
    factors.into_iter().find(|factor| numbers.clone().all(|x| is_whole(x * factor)))
}

/// The greatest common divisor, or 0 if all are 0.
pub(crate) fn span(numbers: impl IntoIterator<Item = i32>) -> i32 {
    numbers.into_iter().fold(0, |mut a, mut b| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a.abs()
    })
}

impl Scoring {
    pub fn new(matrix: &Matrix, Gaps { open, extend }: Gaps) -> Result<Self> {
        if !(0.0 <= extend && extend <= open && open <= Matrix::MOST_SCORE) {
            return Err(Error::usage(format_args!(
                "gap costs need 0 <= extend <= open <= {}, where open is the cost of a gap's first position",
                Matrix::MOST_SCORE
            )));
        }
        let factor = whole_factor(matrix.scores().iter().copied().chain([open, extend]))
            .ok_or_else(|| Error::usage("gap costs may have at most three decimals"))?;
        let (whole, codes) = (|x: f64| (x * factor).round() as i32, matrix.alphabet().code_count());
        let mut table = [[0; CODES]; CODES];
        for (row, scores) in table.iter_mut().zip(matrix.scores().chunks(codes)) {
            row.iter_mut().zip(scores).for_each(|(cell, &score)| *cell = whole(score));
        }
        let (lowest, highest) =
            table.as_flattened().iter().fold((0, 0), |(low, high), &score| (score.min(low), score.max(high)));
        let letters = matrix.alphabet().len() as u8;
        Ok(Self { table, letters, open: whole(open), extend: whole(extend), lowest, highest, factor })
    }

    /// For query and target swapped.
    pub fn transposed(&self) -> Self {
        Self { table: std::array::from_fn(|a| std::array::from_fn(|b| self.table[b][a])), ..*self }
    }

    /// The cost of a gap of this length.
    pub fn gap(&self, length: usize) -> i64 {
        length
            .checked_sub(1)
            .map_or(0, |further| i64::from(self.open) + further as i64 * i64::from(self.extend))
    }

    /// The most letters of one sequence in a local alignment that has this `score` or more, and at
    /// most `length` letters of the other. A longer gap could not be paid for.
    pub fn reach(&self, length: usize, score: i32) -> usize {
        let spare =
            (length as i64 * i64::from(self.highest) - i64::from(score)).checked_div(self.extend.into());
        spare.map_or(usize::MAX, |spare| length + spare as usize)
    }

    /// Whether a byte holds each score and cost, with room to spare for sums.
    pub fn fits_bytes(&self) -> bool {
        self.lowest >= -100 && self.highest <= 64 && self.open <= 100
    }
}
