//! The types that an option may have, and how each is made of what a front end gives.

use std::any::Any;
use std::path::PathBuf;

use mendov_io::{Meter, Origin, parse_number};
use mendov_seq::{Alphabet, Region};

/// What a front end gives for an option. The command has only switches, texts and paths.
#[derive(Debug)]
pub enum Value {
    /// True or false.
    Switch(bool),
    /// A whole number.
    Integer(i128),
    /// Any number.
    Real(f64),
    /// Text, which may spell a number or a list.
    Text(String),
    /// A path.
    Path(PathBuf),
    /// Items, each taken as it is.
    List(Vec<Value>),
    /// Items with names.
    Named(Vec<(String, Value)>),
    /// A value of mendov's own, such as a model.
    Object(Box<dyn Any + Send>),
}

impl Value {
    /// The text, or else what to give.
    pub fn text(self) -> Result<String, String> {
        match self {
            Self::Text(text) => Ok(text),
            Self::Integer(number) => Ok(number.to_string()),
            Self::Real(number) => Ok(mendov_io::Number(number).to_string()),
            Self::Path(path) => Ok(path.display().to_string()),
            other => Err(other.refusal("give a text")),
        }
    }

    /// The object, if it is a `T`.
    pub fn object<T: Any>(self) -> Result<T, Self> {
        match self {
            Self::Object(object) => object.downcast().map(|object| *object).map_err(Self::Object),
            other => Err(other),
        }
    }

    /// Why this value will not do; `advice` says what would.
    pub fn refusal(&self, advice: &str) -> String {
        match self {
            Self::Switch(_) => format!("it takes a value, and is no switch; {advice}"),
            Self::Named(_) => format!("it goes by position, and cannot use names; {advice}"),
            _ => advice.into(),
        }
    }
}

/// What an option takes, as far as a front end must know.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// On or off.
    Switch,
    /// A whole number up to this one.
    Whole(u64),
    /// Any finite number.
    Number,
    /// Any text.
    Text,
    /// One of some words, each with its help. Further spellings follow a `|`.
    Choice(&'static [(&'static str, &'static str)]),
    /// A file or a value that holds such a thing as a `model`, a `table` or `sequences`.
    Input(&'static str),
    /// Where a result goes.
    Output,
    /// A path that is neither.
    Path,
    /// Any number of one kind.
    List(Box<Kind>),
    /// Something with a syntax of its own, by its name.
    Other(&'static str),
}

impl Kind {
    /// The kind of a list's items, or else this kind.
    pub fn item(&self) -> &Self {
        if let Self::List(item) = self { item } else { self }
    }
}

/// The files that a run would read and write.
#[derive(Default)]
pub struct Paths {
    /// Those it reads.
    pub inputs: Vec<PathBuf>,
    /// Those it writes.
    pub outputs: Vec<PathBuf>,
}

/// The type of an option.
pub trait Argument: Sized {
    /// What it takes.
    fn kind() -> Kind;

    /// The error says what to give instead.
    fn parse(value: Value) -> Result<Self, String>;

    /// Whether it holds anything, for an option that has no default.
    fn is_set(&self) -> bool {
        true
    }

    /// The numbers to which a range applies.
    fn numbers(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Adds the files that it names.
    fn add_paths(&self, _paths: &mut Paths) {}
}

/// An [`Argument`] of any type.
pub trait Slot {
    /// Replaces it by [`Argument::parse`].
    fn assign(&mut self, value: Value) -> Result<(), String>;
    /// [`Argument::numbers`].
    fn numbers(&self) -> Vec<f64>;
    /// [`Argument::add_paths`].
    fn add_paths(&self, paths: &mut Paths);
}

impl<T: Argument> Slot for T {
    fn assign(&mut self, value: Value) -> Result<(), String> {
        T::parse(value).map(|parsed| *self = parsed)
    }

    fn numbers(&self) -> Vec<f64> {
        Argument::numbers(self)
    }

    fn add_paths(&self, paths: &mut Paths) {
        Argument::add_paths(self, paths);
    }
}

/// Makes an enum the type of an option: `choices!(Strands { "both" => Both, "given|forward" => Given: "help" })`.
macro_rules! choices {
    ($type:ty { $($words:literal => $variant:ident $(: $help:literal)?),+ $(,)? }) => {
        impl $crate::options::Argument for $type {
            fn kind() -> $crate::options::Kind {
                $crate::options::Kind::Choice(&[$(($words, concat!("" $(, $help)?))),+])
            }

            fn parse(value: $crate::options::Value) -> std::result::Result<Self, String> {
                let text = value.text().unwrap_or_default();
                $(if $words.split('|').any(|word| word.eq_ignore_ascii_case(&text)) {
                    return Ok(Self::$variant);
                })+
                Err(format!("give one of {}", [$($words),+].join(", ").replace('|', ", ")))
            }
        }
    };
}
pub(crate) use choices;

impl Argument for bool {
    fn kind() -> Kind {
        Kind::Switch
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Switch(is_on) => Ok(is_on),
            Value::Integer(number @ 0..=1) => Ok(number == 1),
            _ => Err("it is a switch; give true or false".into()),
        }
    }

    fn is_set(&self) -> bool {
        *self
    }
}

/// Reads `1000` or `1e3`.
fn whole(value: &Value) -> Option<u64> {
    let of_real = |x: f64| (x.fract() == 0.0 && (0.0..1.8e19).contains(&x)).then_some(x as u64);
    match value {
        Value::Integer(number) => (*number).try_into().ok(),
        Value::Real(number) => of_real(*number),
        Value::Text(text) if text.contains(['e', 'E']) => of_real(text.parse().ok()?),
        Value::Text(text) => text.trim().parse().ok(),
        _ => None,
    }
}

macro_rules! whole_numbers {
    ($($type:ty),+) => {
        $(impl Argument for $type {
            fn kind() -> Kind {
                Kind::Whole(Self::MAX as u64)
            }

            fn parse(value: Value) -> Result<Self, String> {
                let number = whole(&value).ok_or_else(|| value.refusal("give a whole number, 0 or more"))?;
                number.try_into().map_err(|_| format!("give a whole number from 0 to {}", Self::MAX))
            }

            fn numbers(&self) -> Vec<f64> {
                vec![*self as f64]
            }
        })+
    };
}
whole_numbers!(u16, u32, u64, usize);

impl Argument for f64 {
    fn kind() -> Kind {
        Kind::Number
    }

    /// Reads `0.25`, `1/4`, `25%` or `0,25`. Any other comma could as well mark thousands or part a list.
    fn parse(value: Value) -> Result<Self, String> {
        let number = match &value {
            Value::Integer(number) => Some(*number as f64),
            Value::Real(number) => Some(*number),
            Value::Text(text) if !text.contains(',') || text.starts_with("0,") => parse_number(text.trim()),
            _ => None,
        };
        number
            .filter(|number| number.is_finite())
            .ok_or_else(|| value.refusal("give a number, such as 0.25 or 1/4"))
    }

    fn numbers(&self) -> Vec<f64> {
        vec![*self]
    }
}

impl Argument for String {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.text()
    }
}

impl Argument for PathBuf {
    fn kind() -> Kind {
        Kind::Path
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Path(path) => Ok(path),
            Value::Text(text) => Ok(text.into()),
            _ => Err("give a path".into()),
        }
    }
}

/// A table, or any other file that has no type of its own.
impl Argument for Origin {
    fn kind() -> Kind {
        Kind::Input("table")
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.object().or_else(|value| PathBuf::parse(value).map(Self::File))
    }

    fn add_paths(&self, paths: &mut Paths) {
        paths.inputs.extend(self.path().map(PathBuf::from));
    }
}

impl Argument for Region {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.text()?.parse().map_err(|error: mendov_io::Error| error.to_string())
    }
}

impl Argument for Alphabet {
    fn kind() -> Kind {
        Kind::Other("alphabet")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let alphabet = match value {
            Value::Text(text) => Self::parse(&text),
            symbols => Self::new(Vec::<String>::parse(symbols)?),
        };
        alphabet.map_err(|error| error.to_string())
    }
}

/// DNA or protein, for a verb that takes no other alphabet.
#[derive(Clone, Debug, PartialEq)]
pub struct Molecule(pub Alphabet);

impl Argument for Molecule {
    fn kind() -> Kind {
        Kind::Other("molecule")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let alphabet = Alphabet::parse(&value.text()?).ok().filter(|alphabet| alphabet.name().is_some());
        alphabet.map(Self).ok_or_else(|| "give dna or protein".into())
    }
}

impl Argument for Meter {
    fn kind() -> Kind {
        Kind::Other("meter")
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.object().map_err(|_| "give a meter".into())
    }
}

impl<T: Argument> Argument for Option<T> {
    fn kind() -> Kind {
        T::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        T::parse(value).map(Some)
    }

    fn is_set(&self) -> bool {
        self.is_some()
    }

    fn numbers(&self) -> Vec<f64> {
        self.iter().flat_map(Argument::numbers).collect()
    }

    fn add_paths(&self, paths: &mut Paths) {
        self.iter().for_each(|item| Argument::add_paths(item, paths));
    }
}

/// A text is parted at its commas. The items of a list stay whole, so any text can be a name.
impl<T: Argument> Argument for Vec<T> {
    fn kind() -> Kind {
        Kind::List(Box::new(T::kind()))
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Text(text) => text.split(',').map(|item| T::parse(Value::Text(item.into()))).collect(),
            Value::List(items) => items.into_iter().map(T::parse).collect(),
            Value::Named(items) => items.into_iter().map(|item| T::parse(Value::Named(vec![item]))).collect(),
            item => Ok(vec![T::parse(item)?]),
        }
    }

    fn is_set(&self) -> bool {
        !self.is_empty()
    }

    fn numbers(&self) -> Vec<f64> {
        self.iter().flat_map(Argument::numbers).collect()
    }

    fn add_paths(&self, paths: &mut Paths) {
        self.iter().for_each(|item| Argument::add_paths(item, paths));
    }
}

/// `NAME=X`.
impl<T: Argument> Argument for (String, T) {
    fn kind() -> Kind {
        Kind::Other("named")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let pair = match value {
            Value::Named(mut items) => items.pop().filter(|_| items.is_empty()),
            Value::Text(text) => {
                text.rsplit_once('=').map(|(name, x)| (name.trim().into(), Value::Text(x.into())))
            }
            _ => None,
        };
        let (name, value) = pair.ok_or("give a name for each value, as in A=1,B=2")?;
        Ok((name, T::parse(value)?))
    }

    fn numbers(&self) -> Vec<f64> {
        Argument::numbers(&self.1)
    }
}
