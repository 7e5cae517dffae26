//! HMMER 2's profiles. Their numbers are log-odds in thousandths of a bit, and they need calibrating.

use mendov_io::{Error, Result};

use super::{Lines, number, words};
use crate::calibrate::calibrate;
use crate::{Marks, Profile, Transitions};

/// The header lines that only HMMER 2's own scores use.
const OBSOLETE: [&str; 4] = ["XT", "NULT", "NULE", "EVD"];

/// The odds of the first `count` scores of a line.
fn odds(line: &[u8], count: usize) -> Result<Vec<f64>> {
    let odds = |word: &[u8]| match word {
        b"*" => Ok(0.0),
        _ => number::<i32>(word).map(|score| (f64::from(score.min(100_000)) / 1000.0).exp2()),
    };
    let all = words(line).take(count).map(odds).collect::<Result<Vec<f64>>>()?;
    if all.len() == count { Ok(all) } else { Err(Error::new(format_args!("expected {count} numbers"))) }
}

/// The same after the mark that starts a node's second and third line.
fn marked_odds(line: &[u8], count: usize) -> Result<Vec<f64>> {
    odds(&line[words(line).next().map_or(0, <[u8]>::len)..], count)
}

fn normalise(weights: &mut [f64]) -> Result<()> {
    let is_possible = mendov_prob::normalise(weights).is_normal();
    is_possible.then_some(()).ok_or_else(|| Error::new("these scores leave a state with nothing possible"))
}

fn transitions(mut weights: [f64; 7]) -> Result<Transitions> {
    [0..3, 3..5, 5..7].into_iter().try_for_each(|state| normalise(&mut weights[state]))?;
    Ok(weights.into())
}

impl Lines<'_> {
    /// What follows the first line. As in HMMER 3, inserts emit the background, and local entries and exits
    /// replace those of the file.
    pub(super) fn profile_of_version_2(&mut self) -> Result<Profile> {
        let (mut profile, length, _) = self.header()?;
        let letters = profile.alphabet.len();
        let null = profile.note("NULE").ok_or_else(|| Error::new("the header above has no NULE line"))?;
        let null = odds(null.as_bytes(), letters)?;
        profile.notes.retain(|(tag, _)| !OBSOLETE.contains(&tag.as_str()));
        self.next()?;
        let begin = odds(self.next()?, 3)?;
        profile.transitions.push(transitions([begin[0], 0.0, begin[2], 1.0, 0.0, 1.0, 0.0])?);
        for node in 1..=length {
            let mut row = odds(self.next_node(node)?, letters)?;
            row.iter_mut().zip(&null).for_each(|(odds, null)| *odds *= null);
            normalise(&mut row)?;
            profile.matches.extend(row);
            profile.marks.push(Marks::default());
            marked_odds(self.next()?, letters)?;
            let moves = marked_odds(self.next()?, 7)?;
            let last = [1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0];
            profile.transitions.push(transitions(if node == length {
                last
            } else {
                std::array::from_fn(|kind| moves[kind])
            })?);
        }
        profile.inserts = profile.background().repeat(length + 1);
        profile.calibration = Some(calibrate(&profile, 1));
        self.end(profile)
    }
}
