//! Writing the model file, so that reading it gives the same bits.

use std::fmt::{self, Display, Formatter};

use toml_writer::{ToTomlKey, ToTomlValue};

use super::parse::{OVER_LETTERS, OVER_NUMBERS};
use super::{Model, Part, State, names, tracks};

impl Display for Model {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "format = {}", if self.tracks.is_empty() { OVER_LETTERS } else { OVER_NUMBERS })?;
        match self.alphabet.name() {
            _ if !self.tracks.is_empty() => tracks::write(f, &self.tracks)?,
            Some(name) => writeln!(f, "alphabet = \"{name}\"")?,
            None => writeln!(f, "alphabet = {}", self.alphabet.symbols().to_toml_value())?,
        }
        self.states.iter().try_for_each(|state| self.write_state(f, state))
    }
}

impl Model {
    fn write_state(&self, f: &mut Formatter<'_>, state: &State) -> fmt::Result {
        writeln!(f, "\n[[state]]\nname = {}", state.name.to_toml_value())?;
        if state.label != state.name {
            writeln!(f, "label = {}", state.label.to_toml_value())?;
        }
        if state.start > 0.0 {
            writeln!(f, "start = {:?}", state.start)?;
        }
        if state.min_duration > 1 {
            writeln!(f, "min_duration = {}", state.min_duration)?;
        }
        if self.tracks.is_empty() {
            self.write_letters(f, state)?;
        } else if !state.is_silent() {
            tracks::write_parameters(f, &self.tracks, &state.emit)?;
        }
        if !state.next.is_empty() {
            writeln!(
                f,
                "next = {}",
                inline(state.next.iter().map(|(target, p)| (&self.states[*target].name, format!("{p:?}"))))
            )?;
        }
        if state.end > 0.0 {
            writeln!(f, "end = {:?}", state.end)?;
        }
        self.write_constraints(f, state)
    }

    fn write_letters(&self, f: &mut Formatter<'_>, state: &State) -> fmt::Result {
        let order = state.order(self.alphabet.len());
        for (context, row) in state.emit.chunks_exact(self.alphabet.len()).enumerate() {
            let key = if order == 0 {
                String::new()
            } else {
                format!(".{}", self.alphabet.word_name(context, order).to_toml_key())
            };
            let letters = self.alphabet.symbols().iter().zip(row).filter(|(_, p)| **p > 0.0);
            writeln!(f, "emit{key} = {}", inline(letters.map(|(letter, p)| (letter, format!("{p:?}")))))?;
        }
        Ok(())
    }

    fn write_constraints(&self, f: &mut Formatter<'_>, state: &State) -> fmt::Result {
        let name = |part: Part| names::part_name(&self.alphabet, &self.tracks, &self.states, state, part);
        if !state.frozen.is_empty() {
            writeln!(
                f,
                "frozen = {}",
                state.frozen.iter().copied().map(name).collect::<Vec<_>>().to_toml_value()
            )?;
        }
        let priors = grouped(state.priors.iter().map(|&(part, count)| (name(part), count)));
        if !priors.is_empty() {
            // The last prior on a part is the one that counts.
            writeln!(
                f,
                "prior = {}",
                inline(priors.iter().map(|(part, counts)| (part, format!("{:?}", counts[counts.len() - 1]))))
            )?;
        }
        let ties = grouped(state.ties.iter().map(|(tie, part)| (tie.clone(), name(*part))));
        if !ties.is_empty() {
            writeln!(f, "tie = {}", inline(ties.iter().map(|(tie, parts)| (tie, parts.to_toml_value()))))?;
        }
        Ok(())
    }
}

fn inline<'a>(entries: impl Iterator<Item = (&'a String, String)>) -> String {
    format!(
        "{{ {} }}",
        entries.map(|(key, value)| format!("{} = {value}", key.to_toml_key())).collect::<Vec<_>>().join(", ")
    )
}

/// The values under each key, keys in order of first use.
fn grouped<T>(entries: impl Iterator<Item = (String, T)>) -> Vec<(String, Vec<T>)> {
    let mut groups: Vec<(String, Vec<T>)> = Vec::new();
    for (key, value) in entries {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
