//! Which sequences are searched, which are held out, and the controls of each.

use mendov_io::{Error, Result};
use mendov_prob::random::Stream;
use rand::seq::SliceRandom;

use crate::Residues;
use crate::shuffle::shuffled;
use crate::text::Text;

/// With this many different sequences, some are held out.
const ENOUGH: usize = 40;
/// The search sees a sample of about this many letters at most, unless that makes too few sequences.
const SEARCHED_LETTERS: usize = 1_000_000;
const FEWEST_SEARCHED: usize = 500;
/// Matches are counted in up to this many letters of controls for each one that is searched.
const CONTROLS_COUNTED: usize = 4;

/// Sequences, and their controls if the user has any.
pub(super) struct Part {
    pub text: Text,
    pub given: Option<Text>,
}

impl Part {
    /// The user's controls, or else `copies` shuffles of each sequence.
    pub fn control(&self, order: usize, copies: usize, rng: &mut Stream) -> Text {
        self.given.clone().unwrap_or_else(|| {
            let all = (0..copies).flat_map(|_| self.text.sequences());
            shuffled(&Text::new(self.text.residues, all), order, rng)
        })
    }
}

/// A sample of the controls as they were given, to go with `searched`. Those of a [`Part`] are cut to
/// other lengths, which breaks some of their sites and puts others together.
pub(super) fn uncut(searched: &Text, controls: &[&[u8]], rng: &mut Stream) -> Text {
    let (residues, mut room) = (searched.residues, CONTROLS_COUNTED * searched.codes.len());
    let mut controls = controls.to_vec();
    controls.shuffle(rng);
    let runs = controls.into_iter().flat_map(|codes| residues.runs(codes).map(move |run| &codes[run]));
    let fitting = runs.map_while(|run| {
        let part = &run[..run.len().min(room)];
        room -= part.len();
        (!part.is_empty()).then_some(part)
    });
    Text::new(residues, fitting)
}

/// The part to search, and the held-out part if there are enough sequences.
pub(super) fn split(
    residues: Residues,
    mut distinct: Vec<&[u8]>,
    controls: Option<&[&[u8]]>,
    rng: &mut Stream,
) -> Result<(Part, Option<Part>)> {
    let joined = controls.map(|controls| {
        let mut controls = controls.to_vec();
        controls.shuffle(rng);
        let runs = controls.into_iter().flat_map(|codes| residues.runs(codes).map(move |run| &codes[run]));
        runs.collect::<Vec<_>>().concat()
    });
    let part = |sequences: &[&[u8]], controls: Option<&[u8]>, copies: usize| Part {
        text: Text::new(residues, sequences.iter().copied()),
        given: controls.map(|controls| Text::new(residues, cut_like(residues, controls, sequences, copies))),
    };
    if distinct.len() < ENOUGH {
        let mut all = part(&distinct, joined.as_deref(), 1);
        if all.given.as_ref().is_some_and(|pieces| pieces.len() == 0) {
            all.given = Some(Text::new(residues, joined.as_deref()));
        }
        return Ok((all, None));
    }
    distinct.shuffle(rng);
    let (held, rest) = distinct.split_at((distinct.len() / 10).max((distinct.len() / 4).min(100)));
    let mut letters = 0;
    let fitting = rest.iter().take_while(|codes| {
        letters += codes.len();
        letters <= SEARCHED_LETTERS
    });
    let searched = &rest[..fitting.count().max(FEWEST_SEARCHED).min(rest.len())];
    let length =
        |sequences: &[&[u8]]| sequences.iter().map(|codes| residues.known(codes)).sum::<usize>() as f64;
    let share = length(held) / (length(held) + length(searched));
    let halves =
        joined.as_ref().map(|joined| joined.split_at((joined.len() as f64 * share).round() as usize));
    let parts =
        [part(searched, halves.map(|halves| halves.1), 1), part(held, halves.map(|halves| halves.0), 4)];
    if parts.iter().flat_map(|part| &part.given).any(|pieces| pieces.len() < 2) {
        return Err(Error::new(
            "the controls are too few to test against; give about as many letters as the sequences have",
        ));
    }
    let [searched, held] = parts;
    Ok((searched, Some(held)))
}

/// Pieces of `letters` with as many as each of `sequences` has, since a longer sequence has a match more often.
fn cut_like<'a>(
    residues: Residues,
    mut letters: &'a [u8],
    sequences: &[&[u8]],
    copies: usize,
) -> impl Iterator<Item = &'a [u8]> {
    (0..copies)
        .flat_map(move |_| sequences)
        .filter_map(move |codes| letters.split_off(..residues.known(codes)))
}
