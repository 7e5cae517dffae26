//! Where letter frequencies come from.

use std::path::Path;
use std::sync::Arc;

use mendov_io::{Error, Origin, Result};
use mendov_motif::{Residues, file};
use mendov_seq::{Layouts, SequenceReader, Supplied};

use super::peaks::holds_records;
use crate::options::{Argument, Kind, Paths, Value};
use crate::verbs::motif::composition;

/// The letter frequencies that motifs are measured against.
#[derive(Clone, Debug, Default)]
pub enum Background {
    /// Those of the input.
    #[default]
    Input,
    /// All equal.
    Uniform,
    /// As in `A=0.3,C=0.2,G=0.2,T=0.3`, or bare numbers in alphabetical order.
    Listed(String),
    /// A MEME background or motif file, or sequences to count.
    File(Origin),
    /// Sequences to count.
    Sequences(Arc<Supplied>),
}

impl Argument for Background {
    fn kind() -> Kind {
        Kind::Other("background")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let is_list = |text: &str| {
            text.contains([',', '=', ' '])
                && text.ends_with(|c: char| c.is_ascii_digit())
                && !Path::new(text).exists()
        };
        Ok(match value {
            Value::Text(text) if text.eq_ignore_ascii_case("input") => Self::Input,
            Value::Text(text) if text.eq_ignore_ascii_case("uniform") => Self::Uniform,
            Value::Text(text) if is_list(&text) => Self::Listed(text),
            Value::List(mut items) if items.len() == 1 => Self::parse(items.remove(0))?,
            Value::List(_) => {
                Self::Listed(Vec::<f64>::parse(value)?.iter().map(|f| format!("{f} ")).collect())
            }
            Value::Named(_) => {
                let named = Vec::<(String, f64)>::parse(value)?;
                Self::Listed(named.iter().map(|(letter, f)| format!("{letter}={f} ")).collect())
            }
            _ => value.object().map(Self::Sequences).or_else(|value| Origin::parse(value).map(Self::File))?,
        })
    }

    fn add_paths(&self, paths: &mut Paths) {
        if let Self::File(file) = self {
            file.add_paths(paths);
        }
    }
}

impl Background {
    /// None stands for the input's own.
    pub fn frequencies(&self, residues: Residues) -> Result<Option<Vec<f64>>> {
        Ok(Some(match self {
            Self::Input => return Ok(None),
            Self::Uniform => residues.uniform(),
            Self::Listed(list) => file::parse_background(&list.replace(',', " "), residues)
                .map_err(|why| Error::of_option("background", why))?,
            Self::Sequences(values) => {
                count(SequenceReader::of_supplied(values.clone(), Some(&residues.alphabet()), None)?)?
            }
            Self::File(origin) => {
                let mut input = origin.open()?;
                if holds_records(input.peek()?) {
                    count(SequenceReader::new(input, &residues.alphabet(), Layouts::Named)?)?
                } else {
                    let text = input.read_text(file::MOST_BYTES)?;
                    file::parse_background(&text, residues).map_err(|error| error.in_file(origin.name()))?
                }
            }
        }))
    }
}

fn count(mut reader: SequenceReader) -> Result<Vec<f64>> {
    let counted = composition(&mut reader)?;
    if counted.counts().iter().all(|&count| count == 0) {
        let problem = "found no unambiguous letter to count; give another background";
        return Err(Error::new(problem).in_file(reader.name()));
    }
    Ok(counted.frequencies())
}
