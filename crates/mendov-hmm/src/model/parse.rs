//! Reading the model file.

use std::collections::HashMap;
use std::ops::Range;

use mendov_seq::Alphabet;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::check::{Fault, too_many_emissions};
use super::{Model, Part, State, names, no_letters, tracks};
use crate::{Error, Track};

/// The versions of the file format.
pub(super) const OVER_LETTERS: f64 = 1.0;
pub(super) const OVER_NUMBERS: f64 = 2.0;

const STATE_KEYS: [&str; 10] =
    ["name", "label", "start", "emit", "next", "end", "min_duration", "frozen", "prior", "tie"];

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// A message, and the byte of the file that it is about.
pub(super) type Problem = (usize, String);

impl Model {
    /// Reads the TOML text of a model file; `docs/model-file.md` describes it.
    pub fn parse(text: &str) -> Result<Self, Error> {
        parse(text).map_err(|(offset, message)| {
            let line =
                1 + text.as_bytes()[..offset.min(text.len())].iter().filter(|&&byte| byte == b'\n').count();
            Error::File { line: line as u64, message }
        })
    }
}

fn parse(text: &str) -> Result<Model, Problem> {
    let document =
        DeTable::parse(text).map_err(|error| syntax(text, error.span().unwrap_or(0..0), error.message()))?;
    let top = document.get_ref();
    if let Some(format) =
        top.get("format").filter(|format| ![Ok(OVER_LETTERS), Ok(OVER_NUMBERS)].contains(&number(format)))
    {
        return Err(at(
            format,
            "this version reads only format = 1 and 2; a later format needs a newer mendov",
        ));
    }
    known_keys(top, &["format", "alphabet", "tracks", "state"])?;
    let (alphabet, tracks) = match (top.get("alphabet"), top.get("tracks")) {
        (Some(letters), None) => (alphabet(letters)?, Vec::new()),
        (None, Some(tracks)) => (no_letters(), tracks::parse(tracks, top.get("state"))?),
        (Some(letters), Some(_)) => {
            return Err(at(letters, "a model is over an alphabet or over tracks; remove one"));
        }
        (None, None) => {
            let advice =
                "add a line such as alphabet = \"dna\", or for numbers tracks = { NAME = \"gaussian\" }";
            return Err((0, format!("the alphabet is missing; {advice}")));
        }
    };
    let tables = match top.get("state") {
        Some(states) => states
            .get_ref()
            .as_array()
            .ok_or_else(|| at(states, "write each state under its own [[state]], with double brackets"))?,
        None => return Err((text.len(), "the model has no states; add a [[state]]".into())),
    };
    let mut states = Vec::new();
    for value in tables.iter() {
        let keys = table(value, "[[state]]")?;
        known_keys(keys, &STATE_KEYS)?;
        states.push(State::new(string(
            keys.get("name").ok_or_else(|| at(value, "this state has no name; add name = \"…\""))?,
        )?));
    }
    let numbers: HashMap<String, usize> =
        (0..).zip(&states).map(|(index, state)| (state.name.clone(), index)).collect();
    if let Some(repeat) = (0..states.len()).find(|&index| numbers[&states[index].name] != index) {
        let name = &states[repeat].name;
        return Err(at(
            &table(&tables[numbers[name]], "")?["name"],
            format!("two states are named '{name}'; rename one"),
        ));
    }
    let mut room = Model::MOST_EMISSIONS;
    for (index, value) in tables.iter().enumerate() {
        states[index] = state(table(value, "")?, (&alphabet, &tracks), &states, index, &numbers, room)?;
        room = room.saturating_sub(states[index].emit.len());
    }
    Model::build(alphabet.clone(), tracks, states)
        .map_err(|fault| (locate(&fault, &alphabet, tables), fault.message))
}

fn syntax(text: &str, span: Range<usize>, message: &str) -> Problem {
    let start = text.floor_char_boundary(span.start);
    let line = text[text[..start].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    let digits_around = |mark: u8| {
        line.as_bytes().windows(3).any(|w| w[1] == mark && w[0].is_ascii_digit() && w[2].is_ascii_digit())
    };
    let hint = if line.starts_with('>') {
        "; this looks like FASTA, and a model file is needed"
    } else if line.contains(['“', '”']) {
        "; use straight quotes"
    } else if digits_around(b',') {
        "; write decimals with a point, as in 0.5"
    } else if line.contains("= .") || line.contains("=.") {
        "; write a digit before the point, as in 0.5"
    } else if !line.contains(['=', '[']) {
        "; start a title or remark with #"
    } else if line.contains('+') {
        "; put a name with a + in quotes, as in \"A+\""
    } else {
        ""
    };
    (
        span.start,
        format!(
            "not valid TOML at '{}': {}{hint}",
            line.escape_debug().take(60).collect::<String>().replace("\\\"", "\""),
            message.trim()
        ),
    )
}

fn alphabet(value: &Value<'_>) -> Result<Alphabet, Problem> {
    match value.get_ref() {
        DeValue::Array(symbols) => Alphabet::new(symbols.iter().map(string).collect::<Result<Vec<_>, _>>()?)
            .map_err(|error| at(value, error.to_string())),
        _ => Alphabet::named(&string(value)?).ok_or_else(|| {
            at(value, "the alphabet must be \"dna\", \"protein\" or a list such as [\"H\", \"T\"]")
        }),
    }
}

fn state(
    keys: &DeTable<'_>,
    (alphabet, tracks): (&Alphabet, &[Track]),
    states: &[State],
    index: usize,
    numbers: &HashMap<String, usize>,
    room: usize,
) -> Result<State, Problem> {
    let mut state = states[index].clone();
    let optional = |key, absent| keys.get(key).map_or(Ok(absent), probability);
    (state.start, state.end) = (optional("start", 0.0)?, optional("end", 0.0)?);
    if let Some(label) = keys.get("label") {
        state.label = string(label)?;
    }
    if let Some(value) = keys.get("min_duration") {
        let letters = number(value).ok().filter(|letters| letters.fract() == 0.0 && *letters >= 1.0);
        state.min_duration =
            letters.ok_or_else(|| at(value, "min_duration must be a whole number, 1 or more"))? as usize;
    }
    if let Some(value) = keys.get("emit") {
        state.emit = if tracks.is_empty() {
            emissions(value, alphabet, room)?
        } else {
            tracks::parse_parameters(value, tracks)?
        };
    }
    let next = keys.get("next").map(|next| table(next, "next = { STATE = 0.9, … }")).transpose()?;
    for (name, p) in next.into_iter().flatten() {
        let known = states.iter().map(|state| state.name.as_str());
        let unknown = || (name.span().start, names::unknown("state", name.get_ref(), known));
        state.next.push((*numbers.get(name.get_ref().as_ref()).ok_or_else(unknown)?, probability(p)?));
    }
    constraints(keys, (alphabet, tracks), states, state)
}

fn emissions(value: &Value<'_>, alphabet: &Alphabet, room: usize) -> Result<Vec<f64>, Problem> {
    let entries = table(value, "emit = { LETTER = 0.25, … }")?;
    let context = |name: &Spanned<_>| {
        names::context(alphabet, AsRef::<str>::as_ref(name.get_ref()))
            .map_err(|message| (name.span().start, message))
    };
    let order = entries
        .iter()
        .next()
        .filter(|(_, row)| row.get_ref().is_table())
        .map_or(Ok((0, 0)), |(name, _)| context(name))?
        .1;
    let size = alphabet.len().checked_pow(order as u32 + 1).filter(|&size| size <= room);
    let mut emit = vec![0.0; size.ok_or_else(|| at(value, too_many_emissions(alphabet)))?];
    let mut given = vec![false; emit.len()];
    let mut fill = |row: usize, letters: &DeTable<'_>| {
        for (name, p) in letters {
            let entry = row * alphabet.len()
                + names::letter(alphabet, name.get_ref()).map_err(|message| (name.span().start, message))?;
            if std::mem::replace(&mut given[entry], true) {
                return Err(at(
                    p,
                    format!("'{}' is given twice, in two spellings; remove one", name.get_ref()),
                ));
            }
            emit[entry] = probability(p)?;
        }
        Ok(())
    };
    if order == 0 {
        fill(0, entries)?;
    }
    for (name, row) in entries.iter().filter(|_| order > 0) {
        let (number, length) = context(name)?;
        if length != order {
            let message =
                format!("this state's first context has length {order}; give all its contexts that length");
            return Err(at(row, message));
        }
        fill(number, table(row, "emit.CONTEXT = { LETTER = 0.25, … }")?)?;
    }
    Ok(emit)
}

fn constraints(
    keys: &DeTable<'_>,
    (alphabet, tracks): (&Alphabet, &[Track]),
    states: &[State],
    mut state: State,
) -> Result<State, Problem> {
    let part = |text: &str, value: &Value<'_>| {
        names::part(alphabet, tracks, states, &state, text).map_err(|message| at(value, message))
    };
    let parts = |value: &Value<'_>| match value.get_ref() {
        DeValue::Array(all) => all.iter().map(|one| part(&string(one)?, one)).collect(),
        _ => Ok(vec![part(&string(value)?, value)?]),
    };
    let frozen = match keys.get("frozen") {
        Some(value) if value.get_ref().as_bool() == Some(true) => {
            vec![Part::Start, Part::Emit, Part::Next, Part::End]
        }
        Some(value) if !value.get_ref().is_bool() => parts(value)?,
        _ => Vec::new(),
    };
    let mut ties = Vec::new();
    let by_name = keys.get("tie").map(|ties| table(ties, "tie = { NAME = \"next.STATE\" }")).transpose()?;
    for (name, value) in by_name.into_iter().flatten() {
        ties.extend(parts(value)?.into_iter().map(|part| (name.get_ref().to_string(), part)));
    }
    let mut priors = Vec::new();
    let mut pending: Vec<(String, &Value<'_>)> =
        keys.get("prior").map(|prior| (String::new(), prior)).into_iter().collect();
    while let Some((path, value)) = pending.pop() {
        if path.is_empty() || value.get_ref().is_table() {
            let inner = table(value, "prior = { emit = 1, next.STATE = 10 }")?.iter().rev();
            pending.extend(inner.map(|(key, value)| (format!("{path}.{}", key.get_ref()), value)));
        } else {
            priors.push((part(&path[1..], value)?, number(value)?));
        }
    }
    (state.frozen, state.ties, state.priors) = (frozen, ties, priors);
    Ok(state)
}

/// The byte to blame: the row, else the key, else the state.
fn locate(fault: &Fault, alphabet: &Alphabet, tables: &[Value<'_>]) -> usize {
    let with_key = || tables.iter().find(|state| state.get_ref().get(fault.key).is_some()).or(tables.first());
    let Some(state) = fault.state.map_or_else(with_key, |index| tables.get(index)) else { return 0 };
    let Some((key, value)) = state.get_ref().as_table().and_then(|keys| keys.get_key_value(fault.key)) else {
        return state.span().start;
    };
    let rows = value.get_ref().as_table().into_iter().flatten().filter(|(_, row)| row.get_ref().is_table());
    let mut names = rows.map(|(name, _)| name);
    names
        .find(|name| names::context(alphabet, name.get_ref()).ok().map(|found| found.0) == fault.context)
        .unwrap_or(key)
        .span()
        .start
}

pub(super) fn at(value: &Value<'_>, message: impl Into<String>) -> Problem {
    (value.span().start, message.into())
}

pub(super) fn known_keys(table: &DeTable<'_>, known: &[&str]) -> Result<(), Problem> {
    match table.keys().find(|key| !known.contains(&key.get_ref().as_ref())) {
        Some(key) => Err((key.span().start, names::unknown("key", key.get_ref(), known.iter().copied()))),
        None => Ok(()),
    }
}

pub(super) fn table<'a, 'b>(value: &'a Value<'b>, form: &str) -> Result<&'a DeTable<'b>, Problem> {
    value.get_ref().as_table().ok_or_else(|| at(value, format!("found {}; write {form}", kind(value))))
}

/// Whole numbers count as text too, for dice and numbered states.
pub(super) fn string(value: &Value<'_>) -> Result<String, Problem> {
    match value.get_ref() {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(integer) => Ok(integer.to_string()),
        _ => Err(at(value, format!("found {}; write text in quotes", kind(value)))),
    }
}

pub(super) fn number(value: &Value<'_>) -> Result<f64, Problem> {
    let number = match value.get_ref() {
        DeValue::Float(float) => float.as_str().parse().ok(),
        DeValue::Integer(integer) => {
            i64::from_str_radix(integer.as_str(), integer.radix()).ok().map(|integer| integer as f64)
        }
        _ => None,
    };
    number.ok_or_else(|| {
        at(value, format!("found {}; write a number without quotes, such as 0.25", kind(value)))
    })
}

fn probability(value: &Value<'_>) -> Result<f64, Problem> {
    match number(value)? {
        p if mendov_prob::is_probability(p) => Ok(p.abs()),
        other => Err(at(value, format!("{other} is no probability; use a number from 0 to 1"))),
    }
}

fn kind(value: &Value<'_>) -> String {
    let name = value.get_ref().type_str();
    format!("{} {name}", if name.starts_with(['a', 'i']) { "an" } else { "a" })
}
