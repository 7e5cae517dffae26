//! What format 2 of the model file adds: tracks of numbers, and their families' parameters.

use std::collections::HashSet;
use std::fmt::{self, Formatter};
use std::ops::Range;

use toml::de::DeValue;
use toml_writer::{ToTomlKey, ToTomlValue};

use super::names::unknown;
use super::parse::{Problem, Value, at, known_keys, number, string, table};
use crate::family::{Parameter, places};
use crate::{Family, Track};

/// A named parameter, and its place in [`State::emit`](super::State::emit).
pub(crate) struct Slot {
    pub track: usize,
    /// Among its family's parameters.
    pub index: usize,
    pub parameter: Parameter,
    pub range: Range<usize>,
}

pub(crate) fn slots(tracks: &[Track]) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (track, place) in places(tracks.iter().map(|track| track.family)).into_iter().enumerate() {
        for (index, (parameter, own)) in tracks[track].family.parameters().into_iter().enumerate() {
            let first = place.parameters.start;
            slots.push(Slot { track, index, parameter, range: first + own.start..first + own.end });
        }
    }
    slots
}

pub(crate) fn check(tracks: &[Track]) -> Result<(), String> {
    let (mut names, mut columns) = (HashSet::new(), HashSet::new());
    for Track { name, family, columns: own } in tracks {
        let shown = name.escape_debug();
        family.check()?;
        if own.len() != family.columns() {
            let (family, count) = (family.name(), family.columns());
            return Err(format!(
                "the {family} track '{shown}' needs the names of {count} columns; write {{ family = \"{family}\", columns = [\"A\", \"B\"] }}"
            ));
        } else if !names.insert(name) || !own.iter().all(|column| columns.insert(column)) {
            return Err(format!("the track '{shown}' repeats a name or a column; give each once"));
        }
    }
    Ok(())
}

/// Checks one state's parameters, and normalises distributions that are within 0.01 of one.
pub(super) fn check_parameters(tracks: &[Track], slots: &[Slot], emit: &mut [f64]) -> Result<(), String> {
    let count = slots.last().map_or(0, |last| last.range.end);
    if emit.len() != count {
        return Err(format!("emit has {} numbers, and the tracks need {count}", emit.len()));
    }
    slots.iter().try_for_each(|Slot { track, parameter, range, .. }| {
        parameter
            .check_as_typed(&mut emit[range.clone()])
            .map_err(|problem| format!("in emit.{}, {problem}", tracks[*track].name))
    })
}

/// Reads `tracks`. The categories of a track, unless it gives them, are those of its first `p`.
pub(super) fn parse(value: &Value<'_>, states: Option<&Value<'_>>) -> Result<Vec<Track>, Problem> {
    let states = states.and_then(|states| states.get_ref().as_array()).into_iter().flatten();
    let mut tracks = Vec::new();
    for (name, value) in table(value, "tracks = { NAME = \"gaussian\", … }")? {
        let name: &str = name.get_ref();
        let first_p = states
            .clone()
            .find_map(|state| state.get_ref().get("emit")?.get_ref().get(name)?.get_ref().get("p"));
        tracks.push(parse_track(
            name,
            value,
            first_p.and_then(|p| p.get_ref().as_array()).map_or(2, |p| p.len()),
        )?);
    }
    if tracks.is_empty() {
        return Err(at(value, "there are no tracks; write tracks = { NAME = \"gaussian\", … }"));
    }
    check(&tracks).map(|()| tracks).map_err(|message| at(value, message))
}

fn parse_track(name: &str, value: &Value<'_>, categories: usize) -> Result<Track, Problem> {
    let key = |key: &str| value.get_ref().get(key);
    let named = key("family").unwrap_or(value);
    let text =
        string(named).map_err(|_| at(named, "name the track's family, as in family = \"gaussian\""))?;
    let known = Family::ALL.into_iter().find(|family| family.name().eq_ignore_ascii_case(&text));
    let known = known
        .ok_or_else(|| at(named, unknown("family", &text, Family::ALL.into_iter().map(Family::name))))?;
    let columns: Vec<String> = match key("columns") {
        Some(list) => {
            let names =
                list.get_ref().as_array().ok_or_else(|| at(list, "write columns = [\"A\", \"B\"]"))?;
            names.iter().map(string).collect::<Result<_, _>>()?
        }
        None => vec![name.into()],
    };
    let count = |name: &str, absent: usize| {
        let whole = |value| {
            number(value)
                .ok()
                .filter(|count| count.fract() == 0.0)
                .ok_or_else(|| at(value, format!("{name} must be a whole number")))
        };
        key(name).map_or(Ok(absent), |value| Ok(whole(value)? as usize))
    };
    let (family, own_keys): (_, &[&str]) = match known {
        Family::Gaussian { .. } => {
            let full = match key("covariance").map(|value| Ok((string(value)?, value))).transpose()? {
                Some((text, value)) if text != "full" && text != "diagonal" => {
                    return Err(at(value, unknown("covariance", &text, ["diagonal", "full"].into_iter())));
                }
                given => given.is_some_and(|(text, _)| text == "full"),
            };
            (
                Family::Gaussian { columns: columns.len(), full, components: count("components", 1)? },
                &["covariance", "components"],
            )
        }
        Family::Categorical { .. } => {
            (Family::Categorical { categories: count("categories", categories)? }, &["categories"])
        }
        Family::Multinomial { .. } => (Family::Multinomial { columns: columns.len() }, &[]),
        other => (other, &[]),
    };
    if let Some(keys) = value.get_ref().as_table() {
        known_keys(keys, &[&["family", "columns"], own_keys].concat())?;
    }
    Ok(Track { name: name.into(), family, columns })
}

/// Reads a state's `emit`.
pub(super) fn parse_parameters(value: &Value<'_>, tracks: &[Track]) -> Result<Vec<f64>, Problem> {
    let by_track = table(value, "emit.TRACK = { mean = 0.5, … }")?;
    if let Some(name) = by_track.keys().find(|name| tracks.iter().all(|track| track.name != *name.get_ref()))
    {
        return Err((
            name.span().start,
            unknown("track", name.get_ref(), tracks.iter().map(|track| track.name.as_str())),
        ));
    }
    let mut emit = Vec::new();
    for Track { name, family, .. } in tracks {
        let (parameters, key) = (family.parameters(), name.to_toml_key());
        let names: Vec<&str> = parameters.iter().map(|(parameter, _)| parameter.name).collect();
        let form = format!("emit.{key} = {{ {} = … }}", names.join(" = …, "));
        let own = by_track
            .get(name.as_str())
            .ok_or_else(|| at(value, format!("this state lacks a track; add {form}")))?;
        known_keys(table(own, &form)?, &names)?;
        let first = emit.len();
        for (parameter, range) in &parameters {
            let given = own
                .get_ref()
                .get(parameter.name)
                .ok_or_else(|| at(own, format!("{} is missing; write {form}", parameter.name)))?;
            let wrong_shape =
                || at(given, format!("{} must be {}", parameter.name, described(&written_shape(parameter))));
            flatten(given, &written_shape(parameter), &wrong_shape, &mut emit)?;
            parameter
                .check_as_typed(&mut emit[first + range.start..])
                .map_err(|problem| at(given, problem))?;
        }
    }
    Ok(emit)
}

/// An index with only one value is left out.
fn written_shape(parameter: &Parameter) -> Vec<usize> {
    parameter.shape.iter().copied().filter(|&length| length > 1).collect()
}

fn described(shape: &[usize]) -> String {
    let lengths: Vec<String> = shape.iter().map(usize::to_string).collect();
    if shape.is_empty() {
        "one number".into()
    } else {
        format!("a list of {} numbers", lengths.join(" lists of "))
    }
}

fn flatten(
    value: &Value<'_>,
    shape: &[usize],
    wrong_shape: &dyn Fn() -> Problem,
    numbers: &mut Vec<f64>,
) -> Result<(), Problem> {
    match (value.get_ref(), shape) {
        (DeValue::Array(items), [length, inner @ ..]) if items.len() == *length => {
            items.iter().try_for_each(|item| flatten(item, inner, wrong_shape, numbers))
        }
        (DeValue::Array(_), _) | (_, [_, ..]) => Err(wrong_shape()),
        _ => number(value).map(|number| numbers.push(number)),
    }
}

/// The entries of `emit` that `TRACK` or `TRACK.PARAMETER` names.
pub(super) fn part(tracks: &[Track], name: &str) -> Result<Range<usize>, String> {
    let parts = parts(tracks);
    let found = parts.iter().find(|(own, _)| own == name).map(|(_, range)| range.clone());
    found.ok_or_else(|| unknown("track or parameter", name, parts.iter().map(|(name, _)| name.as_str())))
}

pub(super) fn part_name(tracks: &[Track], range: &Range<usize>) -> Option<String> {
    parts(tracks).into_iter().find(|(_, own)| own == range).map(|(name, _)| name)
}

fn parts(tracks: &[Track]) -> Vec<(String, Range<usize>)> {
    let whole = tracks.iter().zip(places(tracks.iter().map(|track| track.family)));
    let named = slots(tracks)
        .into_iter()
        .map(|slot| (format!("{}.{}", tracks[slot.track].name, slot.parameter.name), slot.range));
    whole.map(|(track, place)| (track.name.clone(), place.parameters)).chain(named).collect()
}

pub(super) fn write(f: &mut Formatter<'_>, tracks: &[Track]) -> fmt::Result {
    let entry = |Track { name, family, columns }: &Track| {
        let mut details = String::new();
        if columns != std::slice::from_ref(name) {
            details += &format!(", columns = {}", columns.to_toml_value());
        }
        if let Family::Gaussian { full: true, .. } = family {
            details += ", covariance = \"full\"";
        }
        match family {
            Family::Gaussian { components: count @ 2.., .. } => details += &format!(", components = {count}"),
            Family::Categorical { categories } => details += &format!(", categories = {categories}"),
            _ => {}
        }
        let (key, family) = (name.to_toml_key(), family.name());
        if details.is_empty() {
            format!("{key} = \"{family}\"")
        } else {
            format!("{key} = {{ family = \"{family}\"{details} }}")
        }
    };
    writeln!(f, "tracks = {{ {} }}", tracks.iter().map(entry).collect::<Vec<_>>().join(", "))
}

pub(super) fn write_parameters(f: &mut Formatter<'_>, tracks: &[Track], emit: &[f64]) -> fmt::Result {
    let entry = |slot: &Slot| {
        format!(
            "{} = {}",
            slot.parameter.name,
            nested(&emit[slot.range.clone()], &written_shape(&slot.parameter))
        )
    };
    slots(tracks).chunk_by(|a, b| a.track == b.track).try_for_each(|own| {
        let entries: Vec<String> = own.iter().map(entry).collect();
        writeln!(f, "emit.{} = {{ {} }}", tracks[own[0].track].name.to_toml_key(), entries.join(", "))
    })
}

fn nested(values: &[f64], shape: &[usize]) -> String {
    let [length, inner @ ..] = shape else { return format!("{:?}", values[0]) };
    let items: Vec<String> =
        values.chunks_exact(values.len() / length).map(|item| nested(item, inner)).collect();
    format!("[{}]", items.join(", "))
}
