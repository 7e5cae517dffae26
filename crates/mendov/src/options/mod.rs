//! Options, each declared once as a field. The command's flags and Python's keywords follow from these.

mod argument;
mod field;

pub(crate) use argument::choices;
pub use argument::{Argument, Kind, Molecule, Paths, Slot, Value};
pub use field::{Field, Flag};
pub(crate) use mendov_derive::Options;
use mendov_io::{Error, Result};

/// A struct whose fields are options. It is derived, and so is `Default`.
///
/// The doc comment of a field is its help, in which another option's name stands between backticks.
///
/// | `#[option(…)]` | Meaning |
/// |---|---|
/// | `default = 3`, `default = "auto"` | The default, as a value or as users write it |
/// | `flatten`, `without = "a b"` | The fields of another such struct, but for some |
/// | `skip` | No option |
/// | `range = 1..=10`, `conflicts = "a b"`, `requires = "a"`, `required` | Checks |
/// | `value = "N"`, `short = 'm'`, `long = "model"`, `alias = "a b"`, `heading = "Tables"` | The flag |
/// | `positional`, `repeated`, `many`, `hyphens` | How the command takes it; see [`Flag`] |
/// | `command_only`, `hidden` | It is no keyword in Python; it is neither that nor a flag |
pub trait Options: Default {
    /// The struct's doc comment.
    const ABOUT: &'static str;
    /// Command lines for the help, from `#[option(example = "…")]` on the struct.
    const EXAMPLE: &'static str = "";

    /// Every option, with its present value.
    fn fields(&self) -> Vec<Field<'_>>;

    /// The place of an option's value.
    fn slot(&mut self, name: &str) -> Option<&mut dyn Slot>;

    /// Refuses a number out of range, and options that do not go together.
    fn check(&self) -> Result<()> {
        let fields = self.fields();
        fields.iter().try_for_each(|field| field.check(&fields))
    }

    /// The files that the options name.
    fn paths(&self) -> Paths {
        let mut paths = Paths::default();
        self.fields().iter().for_each(|field| field.value.add_paths(&mut paths));
        paths
    }

    /// The defaults, but for what a front end was given.
    fn with(values: Vec<(String, Value)>) -> Result<Self> {
        let (defaults, mut options) = (Self::default(), Self::default());
        let fields = defaults.fields();
        let is_given = |field: &Field<'_>| values.iter().any(|(name, _)| name == field.name);
        if let Some(field) = fields.iter().find(|field| field.is_required && !is_given(field)) {
            return Err(Error::of_option(field.name, "this is needed"));
        }
        let chosen: Vec<_> =
            fields.iter().filter(|field| field.default.is_some() && is_given(field)).collect();
        for (name, value) in values {
            let known = fields.iter().find(|field| field.name == name).zip(options.slot(&name));
            let (field, slot) =
                known.ok_or_else(|| Error::usage(format_args!("there is no option {name}")))?;
            field.assign(slot, value)?;
        }
        // What was given counts as set, even if it equals the default.
        let mut fields = options.fields();
        for field in fields.iter_mut().filter(|field| chosen.iter().any(|other| other.name == field.name)) {
            field.is_set = true;
        }
        fields.iter().try_for_each(|field| field.check_conflicts(&fields))?;
        drop(fields);
        Ok(options)
    }
}

/// The value of `#[option(default = "text")]`.
pub(crate) fn parse_default<T: Argument>(text: &str) -> T {
    T::parse(Value::Text(text.into())).unwrap_or_else(|problem| panic!("the default {text}: {problem}"))
}
