//! Inputs that may be files or values.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use mendov_io::{Input, Origin, Result};

use crate::options::{Argument, Kind, Paths, Value};
use crate::verbs::Named;

/// A value that has a file format.
pub trait Stored: Any + Send + Sync + Sized {
    /// What users call it, such as `model`.
    const NAME: &str;

    /// Reads it.
    fn read(input: Input) -> Result<Self>;

    /// Makes it from names and values, such as a Python dict, if it has that form.
    fn of_named(_items: &[(String, Value)]) -> Option<Self> {
        None
    }

    /// Opens and reads it.
    fn read_file(file: &Origin) -> Result<Self> {
        Self::read(file.open()?).map_err(|error| error.in_file(file.name()))
    }
}

/// A `T`, or the file that holds it.
#[derive(Debug)]
pub enum Given<T> {
    /// It has yet to be read.
    File(Origin),
    /// It is at hand.
    Value(Arc<T>),
}

impl<T> Default for Given<T> {
    fn default() -> Self {
        Self::File(Origin::default())
    }
}

impl<T, P: AsRef<Path>> From<P> for Given<T> {
    fn from(path: P) -> Self {
        Self::File(path.into())
    }
}

impl<T: Stored> Given<T> {
    /// The value, which is read now if need be.
    pub fn read(&self) -> Result<Arc<T>> {
        match self {
            Self::File(file) => T::read_file(file).map(Arc::new),
            Self::Value(value) => Ok(value.clone()),
        }
    }

    /// The path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File(file) = self { file.path() } else { None }
    }
}

impl<T: Stored> Argument for Given<T> {
    fn kind() -> Kind {
        Kind::Input(T::NAME)
    }

    fn parse(value: Value) -> Result<Self, String> {
        if let Value::Named(items) = &value
            && let Some(made) = T::of_named(items)
        {
            return Ok(Self::Value(Arc::new(made)));
        }
        let file =
            |value| Origin::parse(value).map_err(|_| format!("give a {}, or the path of its file", T::NAME));
        value.object().map(Self::Value).or_else(|value| file(value).map(Self::File))
    }

    fn add_paths(&self, paths: &mut Paths) {
        paths.inputs.extend(self.path().map(Into::into));
    }
}

/// One of several models to compare.
#[derive(Debug)]
pub struct Keyed<T> {
    /// What to call it. By default that is its path, or else its number.
    pub key: Option<String>,
    /// The model.
    pub given: Given<T>,
}

impl<T, P: AsRef<Path>> From<P> for Keyed<T> {
    fn from(path: P) -> Self {
        Self { key: None, given: path.into() }
    }
}

impl<T: Stored> Keyed<T> {
    pub(super) fn read_all(all: &[Self]) -> Result<Vec<Named<T>>> {
        let read = |(number, Self { key, given }): (usize, &Self)| {
            let name = key.clone().or(given.path().map(|path| path.display().to_string()));
            Ok(Named { name: name.unwrap_or_else(|| number.to_string()), value: given.read()? })
        };
        (1..).zip(all).map(read).collect()
    }
}

impl<T: Stored> Argument for Keyed<T> {
    fn kind() -> Kind {
        Given::<T>::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        match value {
            Value::Named(_) => Argument::parse(value).map(|(key, given)| Self { key: Some(key), given }),
            _ => Given::parse(value).map(|given| Self { key: None, given }),
        }
    }

    fn add_paths(&self, paths: &mut Paths) {
        self.given.add_paths(paths);
    }
}
