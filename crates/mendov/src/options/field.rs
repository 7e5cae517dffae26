//! The description of one option, and its checks.

use std::ops::RangeInclusive;

use mendov_io::{Error, Number, Result, excerpt};

use super::{Argument, Kind, Slot, Value};

/// One option of a verb.
pub struct Field<'a> {
    /// The field's name, which is the keyword in Python.
    pub name: &'static str,
    /// Its doc comment.
    pub help: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// The default as users write it, if there is one to show.
    pub default: Option<String>,
    /// Whether users must give it.
    pub is_required: bool,
    /// Whether the command has it.
    pub is_flag: bool,
    /// Whether Python has it.
    pub is_keyword: bool,
    /// How the command takes it.
    pub flag: Flag,
    /// Its present value.
    pub value: &'a dyn Slot,
    pub(super) is_set: bool,
    range: Option<RangeInclusive<f64>>,
    conflicts: &'static str,
    requires: &'static str,
}

/// How the command takes an option.
#[derive(Clone, Debug, Default)]
pub struct Flag {
    /// The name after `--`, if that is not the field's.
    pub long: Option<&'static str>,
    /// The letter after `-`.
    pub short: Option<char>,
    /// Other long names, with spaces between them.
    pub aliases: &'static str,
    /// What stands for the value in the help.
    pub value_name: Option<&'static str>,
    /// The section of the help.
    pub heading: Option<&'static str>,
    /// Whether it goes by its place, with no flag.
    pub is_positional: bool,
    /// Whether a list takes one item for each use of the flag, so that commas part nothing.
    pub is_repeated: bool,
    /// Whether several items may follow one flag.
    pub takes_many: bool,
    /// Whether a text may start with a hyphen.
    pub takes_hyphens: bool,
}

/// Defines the settings that only store their value.
macro_rules! settings {
    ($($name:ident($($argument:ident: $type:ty)?): $($place:ident).+ = $value:expr;)*) => {
        $(pub(crate) fn $name(mut self, $($argument: $type)?) -> Self {
            self.$($place).+ = $value;
            self
        })*
    };
}

impl<'a> Field<'a> {
    pub(crate) fn new<T: Argument>(name: &'static str, help: &'static str, value: &'a T) -> Self {
        let kind = T::kind();
        Self {
            name,
            help,
            flag: Flag { is_repeated: matches!(kind.item(), Kind::Input(_)), ..Flag::default() },
            kind,
            default: None,
            is_required: false,
            is_flag: true,
            is_keyword: true,
            is_set: value.is_set(),
            value,
            range: None,
            conflicts: "",
            requires: "",
        }
    }

    settings! {
        range(range: RangeInclusive<f64>): range = Some(range);
        conflicts(names: &'static str): conflicts = names;
        requires(name: &'static str): requires = name;
        required(): is_required = true;
        command_only(): is_keyword = false;
        long(name: &'static str): flag.long = Some(name);
        short(letter: char): flag.short = Some(letter);
        alias(names: &'static str): flag.aliases = names;
        value(name: &'static str): flag.value_name = Some(name);
        heading(name: &'static str): flag.heading = Some(name);
        positional(): flag.is_positional = true;
        repeated(): flag.is_repeated = true;
        many(): flag.takes_many = true;
        hyphens(): flag.takes_hyphens = true;
    }

    pub(crate) fn hidden(self) -> Self {
        Self { is_flag: false, is_keyword: false, ..self }
    }

    pub(crate) fn default(self, shown: impl ToString, is_default: bool) -> Self {
        Self { default: Some(shown.to_string()), is_set: !is_default, ..self }
    }

    /// Whether its name is one of these, which have spaces between them.
    pub fn is_among(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.name)
    }

    /// The other options that its checks name.
    pub fn related(&self) -> impl Iterator<Item = &'static str> {
        self.conflicts.split_whitespace().chain(self.requires.split_whitespace())
    }

    pub(super) fn assign(&self, slot: &mut dyn Slot, value: Value) -> Result<()> {
        let found = match &value {
            Value::Text(text) => format!("found '{}'; ", excerpt(text.as_bytes())),
            _ => String::new(),
        };
        let is_item =
            matches!(self.kind, Kind::List(_)) && self.flag.is_repeated && matches!(value, Value::Text(_));
        let is_number = matches!(value, Value::Text(_) | Value::Integer(_) | Value::Real(_));
        slot.assign(if is_item { Value::List(vec![value]) } else { value }).map_err(|problem| {
            let problem = self.expected().filter(|_| is_number).unwrap_or(problem);
            Error::of_option(self.name, found + &problem)
        })
    }

    /// What to give instead, if this is a number with a range.
    fn expected(&self) -> Option<String> {
        let (least, most) = self.range.clone()?.into_inner();
        let (what, most) = match *self.kind.item() {
            Kind::Whole(largest) if largest < u64::MAX => ("a whole number", most.min(largest as f64)),
            Kind::Whole(_) => ("a whole number", most),
            Kind::Number if (least, most) == (0.0, 1.0) => ("a probability", most),
            Kind::Number => ("a number", most),
            _ => return None,
        };
        let least = Number(if least.is_finite() { least } else { 0.0 });
        Some(if most < 1e100 {
            format!("give {what} from {least} to {}", Number(most))
        } else {
            format!("give {what}, {least} or more")
        })
    }

    /// `fields` are this and the other options of its struct.
    pub(super) fn check(&self, fields: &[Self]) -> Result<()> {
        let is_outside = |number: &f64| self.range.as_ref().is_some_and(|range| !range.contains(number));
        if let Some(number) = self.value.numbers().into_iter().find(is_outside) {
            let expected = self.expected().unwrap_or_else(|| "this is out of range".into());
            return Err(Error::of_option(self.name, format_args!("found {}; {expected}", Number(number))));
        }
        self.check_conflicts(fields)?;
        let lacking =
            fields.iter().find(|other| self.is_set && !other.is_set && other.is_among(self.requires));
        lacking
            .map_or(Ok(()), |other| Err(Error::usage(format_args!("`{}` needs `{}`", self.name, other.name))))
    }

    pub(super) fn check_conflicts(&self, fields: &[Self]) -> Result<()> {
        match fields.iter().find(|other| self.is_set && other.is_set && other.is_among(self.conflicts)) {
            Some(other) => {
                Err(Error::usage(format_args!("`{}` cannot be used with `{}`", self.name, other.name)))
            }
            None => Ok(()),
        }
    }
}
