//! A biased null model for the filters: background, with stretches of the profile's own composition.

use crate::Profile;

pub struct Composition {
    /// By code: the odds of staying in a stretch and emitting it, then of emitting it alone.
    odds: [[f64; 2]; 32],
    leave: f64,
}

impl Composition {
    /// A profile that states no composition gets no stretches.
    pub fn new(profile: &Profile) -> Self {
        let (alphabet, mean_length) = (&profile.alphabet, profile.len() as f64 / 8.0);
        let (leave, stop) = (1.0 / (mean_length + 1.0), alphabet.code("*"));
        let mut odds = [[0.0; 2]; 32];
        for (code, odds) in (0..alphabet.code_count() as u32).zip(&mut odds) {
            let share =
                |of: &[f64]| alphabet.members(code).iter().map(|&letter| of[letter as usize]).sum::<f64>();
            let own = profile.composition.as_deref().map_or(0.0, share) / share(profile.background());
            let own = if stop == Some(code) { 1.0 } else { own };
            *odds = [(1.0 - leave) * own, own];
        }
        Self { odds, leave }
    }

    /// The log-odds of a sequence that is not empty against plain background, by Forward.
    pub fn ln_odds(&self, codes: &[u8]) -> f64 {
        let enter = 1.0 / (codes.len() as f64 + 1.0);
        // The odds of moving from a row's state to a column's and emitting a code. Plain background is first.
        let moves = |code: u8| {
            let [stay, own] = self.odds[usize::from(code & 31)];
            [[1.0 - enter, enter * own], [self.leave, stay]]
        };
        let (mut weights, mut ln_scale) = ([0.999, 0.001 * self.odds[usize::from(codes[0] & 31)][1]], 0.0);
        // So few letters cannot overflow.
        for part in codes[1..].chunks(100) {
            // Each step waits for the one before, so it takes two letters at once.
            let (pairs, odd) = part.as_chunks();
            for &[first, second] in pairs {
                weights = times(weights, moves(first).map(|row| times(row, moves(second))));
            }
            if let &[last] = odd {
                weights = times(weights, moves(last));
            }
            let sum = weights[0] + weights[1];
            if !(1e-30..1e30).contains(&sum) {
                (weights, ln_scale) = (weights.map(|weight| weight / sum), ln_scale + sum.ln());
            }
        }
        ln_scale + (weights[0] + weights[1]).ln()
    }
}

/// A row times a matrix.
fn times([plain, biased]: [f64; 2], matrix: [[f64; 2]; 2]) -> [f64; 2] {
    [plain * matrix[0][0] + biased * matrix[1][0], plain * matrix[0][1] + biased * matrix[1][1]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_odds_are_the_sum_over_all_paths() {
        let mut composition = Composition { odds: [[0.0; 2]; 32], leave: 0.25 };
        let own = [0.5, 1.0, 3.0];
        composition.odds[..3].copy_from_slice(&own.map(|own| [0.75 * own, own]));
        for length in 1..=8 {
            let (codes, enter) = (&[2_u8, 0, 2, 2, 1, 0, 1, 2][..length], 1.0 / (length as f64 + 1.0));
            let moves = [[1.0 - enter, enter], [0.25, 0.75], [0.999, 0.001]];
            // Each bit says whether a letter is in a stretch.
            let odds_of = |path: usize| {
                let (mut odds, mut from) = (1.0, 2);
                for (at, &code) in codes.iter().enumerate() {
                    let to = (path >> at) & 1;
                    odds *= moves[from][to] * [1.0, own[usize::from(code)]][to];
                    from = to;
                }
                odds
            };
            let sum: f64 = (0..1 << length).map(odds_of).sum();
            assert!((composition.ln_odds(codes) - sum.ln()).abs() < 1e-12, "{length}");
        }
    }
}
