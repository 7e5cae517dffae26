//! Strand symmetry: a word and its reverse complement are evidence for the same thing.

use crate::{Error, Model};

/// For each parameter, the one that the other strand would have counted instead.
///
/// A state is its own mirror image unless it can emit a letter but not that letter's complement,
/// as in the eight-state CpG model. Its mirror is then the state with the same label and the
/// complementary letters, and the transition i → j is mirrored by mirror(j) → mirror(i).
pub(super) fn mirrors(model: &Model) -> Result<Vec<usize>, Error> {
    if !model.alphabet().is_dna() {
        return Err(Error::invalid("strand symmetry needs alphabet = \"dna\""));
    }
    let (states, layout) = (model.states(), model.layout());
    let emits =
        |state: usize, letter: usize| states[state].emit.iter().skip(letter).step_by(4).any(|&p| p > 0.0);
    let mirrors_state = |a: usize, b: usize| {
        states[a].label == states[b].label
            && states[a].emit.len() == states[b].emit.len()
            && (0..4).all(|letter| emits(a, letter) == emits(b, 3 - letter))
    };
    let mirror_of = |state: usize| match (0..states.len())
        .filter(|&other| mirrors_state(state, other))
        .collect::<Vec<_>>()[..]
    {
        ref all if all.contains(&state) => Ok(state),
        [only] => Ok(only),
        _ => Err(Error::invalid(format_args!(
            "strand symmetry needs exactly one state with the label of '{}' that emits the complementary letters",
            states[state].name
        ))),
    };
    let mirror: Vec<usize> = (0..states.len()).map(mirror_of).collect::<Result<_, _>>()?;
    let mut partners: Vec<usize> = (0..layout.len()).collect();
    for (index, state) in states.iter().enumerate() {
        let length = state.order(4) + 1;
        let reverse_complement =
            |word: usize| (0..length).fold(0, |reversed, place| reversed * 4 + 3 - (word >> (2 * place) & 3));
        for (word, parameter) in layout.emit(index).enumerate() {
            partners[parameter] = layout.emit(mirror[index]).start + reverse_complement(word);
        }
        for (parameter, &(target, _)) in layout.next(index).zip(&state.next) {
            let reversed = states[mirror[target]].next.iter().position(|next| next.0 == mirror[index]);
            if let Some(position) = reversed.filter(|_| mirror[index] != index || mirror[target] != target) {
                partners[parameter] = layout.next(mirror[target]).start + position;
            }
        }
    }
    Ok(partners)
}

/// Replaces each count by its mean with its partner's.
pub(super) fn pool(partners: &[usize], counts: &[f64]) -> Vec<f64> {
    partners.iter().zip(counts).map(|(&partner, count)| (count + counts[partner]) / 2.0).collect()
}

/// How many of the trained values symmetry determines: one for each pair, less one for each pair
/// of rows, whose sums already said as much.
pub(super) fn constraints(model: &Model, partners: &[usize], trained: &[bool]) -> usize {
    let paired = |i: usize| trained[i] && partners[i] != i && trained[partners[i]];
    let pairs = (0..partners.len()).filter(|&i| paired(i)).count() / 2;
    let layout = model.layout();
    let rows =
        layout.rows().filter(|row| row.clone().any(|i| paired(i) && !row.contains(&partners[i]))).count();
    pairs.saturating_sub(rows / 2)
}
