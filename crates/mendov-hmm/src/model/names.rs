//! How contexts and parts are spelled in a model file, and help with misspellings.

use mendov_seq::Alphabet;

use super::{Part, State, tracks};
use crate::Track;

/// The message for a name that is none of `known`.
pub(super) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    const MOST_LISTED: usize = 12;
    let distance = |other: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
    let close = |other: &&str| {
        3 * distance(other) <= name.len().max(other.len())
            || (name.len() > 2 && other.starts_with(&name[..name.floor_char_boundary(3)]))
    };
    let shown: String = name.escape_debug().take(60).collect();
    let suggestion = (name.len() <= 200).then(|| known.clone().filter(close).min_by_key(distance)).flatten();
    if let Some(other) = suggestion {
        return format!("unknown {what} '{shown}'; did you mean '{other}'?");
    }
    let listed: Vec<&str> = known.clone().take(MOST_LISTED).collect();
    let more = if known.count() > MOST_LISTED { ", …" } else { "" };
    format!("unknown {what} '{shown}'; use one of {}{more}", listed.join(", "))
}

/// The index of a symbol that is no ambiguity code.
pub(super) fn letter(alphabet: &Alphabet, name: &str) -> Result<usize, String> {
    let code = alphabet.code(name).map(|code| code as usize).filter(|&code| code < alphabet.len());
    code.ok_or_else(|| unknown("letter", name, alphabet.symbols().iter().map(String::as_str)))
}

/// A context's number and length. Symbols longer than a character are separated by spaces.
pub(super) fn context(alphabet: &Alphabet, name: &str) -> Result<(usize, usize), String> {
    let symbols: Vec<String> = if alphabet.is_characters() {
        name.chars().map(String::from).collect()
    } else {
        name.split_whitespace().map(String::from).collect()
    };
    let append = |number: usize, symbol: &String| {
        Ok(number.saturating_mul(alphabet.len()).saturating_add(letter(alphabet, symbol)?))
    };
    Ok((
        symbols
            .iter()
            .try_fold(0, append)
            .map_err(|message: String| format!("in the context '{}': {message}", name.escape_debug()))?,
        symbols.len(),
    ))
}

/// Reads `start`, `end`, `next`, `next.STATE`, `emit`, `emit.LETTER`, `emit.CONTEXT` or
/// `emit.CONTEXT.LETTER`; over numbers, `emit.TRACK` or `emit.TRACK.PARAMETER`.
pub(super) fn part(
    alphabet: &Alphabet,
    tracks: &[Track],
    states: &[State],
    state: &State,
    text: &str,
) -> Result<Part, String> {
    let order = state.order(alphabet.len());
    let own_context = |name| match context(alphabet, name)? {
        (number, length) if length == order => Ok(number),
        _ => Err(format!("'{text}' needs a context of length {order}")),
    };
    match text.split_once('.').map_or((text, None), |(key, rest)| (key, Some(rest))) {
        ("start", None) => Ok(Part::Start),
        ("end", None) => Ok(Part::End),
        ("next", None) => Ok(Part::Next),
        ("emit", None) => Ok(Part::Emit),
        ("next", Some(name)) => {
            let targets = state.next.iter().map(|&(target, _)| target);
            let found = targets.clone().find(|&target| states[target].name == name);
            found.map(Part::NextTo).ok_or_else(|| {
                unknown("target of this state", name, targets.map(|target| states[target].name.as_str()))
            })
        }
        ("emit", Some(name)) if !tracks.is_empty() => {
            tracks::part(tracks, name).map(|range| Part::EmitRange(range.start, range.end))
        }
        ("emit", Some(name)) if order == 0 => letter(alphabet, name).map(Part::EmitEntry),
        ("emit", Some(name)) => own_context(name).map(Part::EmitAfter).or_else(|problem| {
            let entry = |(dot, _)| {
                Some(
                    own_context(&name[..dot]).ok()? * alphabet.len()
                        + letter(alphabet, &name[dot + 1..]).ok()?,
                )
            };
            name.match_indices('.').find_map(entry).map(Part::EmitEntry).ok_or(problem)
        }),
        _ => Err(unknown(
            "parameter",
            text,
            ["start", "end", "next", "next.STATE", "emit", "emit.LETTER"].into_iter(),
        )),
    }
}

pub(super) fn part_name(
    alphabet: &Alphabet,
    tracks: &[Track],
    states: &[State],
    state: &State,
    part: Part,
) -> String {
    let (letters, order) = (alphabet.len(), state.order(alphabet.len()));
    match part {
        Part::Start => "start".into(),
        Part::End => "end".into(),
        Part::Next => "next".into(),
        Part::NextTo(target) => format!("next.{}", states[target].name),
        Part::EmitRange(start, end) => {
            format!("emit.{}", tracks::part_name(tracks, &(start..end)).unwrap_or_default())
        }
        Part::EmitAfter(context) if order > 0 => format!("emit.{}", alphabet.word_name(context, order)),
        Part::Emit | Part::EmitAfter(_) => "emit".into(),
        Part::EmitEntry(entry) if order == 0 => format!("emit.{}", alphabet.symbols()[entry]),
        Part::EmitEntry(entry) => format!(
            "emit.{}.{}",
            alphabet.word_name(entry / letters, order),
            alphabet.symbols()[entry % letters]
        ),
    }
}
