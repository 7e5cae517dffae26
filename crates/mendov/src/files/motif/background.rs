//! Where letter frequencies come from.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use mendov_io::{Error, Input, Result};
use mendov_motif::{Composition, Residues, file};
use mendov_seq::{Layouts, SequenceReader, Sequences};

use super::{codes_of, holds_records};

/// The letter frequencies that motifs are measured against.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Background {
    /// Those of the input.
    #[default]
    Input,
    /// All equal.
    Uniform,
    /// As in `A=0.3,C=0.2,G=0.2,T=0.3`, or bare numbers in alphabetical order.
    Listed(String),
    /// A MEME background or motif file, or sequences to count.
    File(PathBuf),
}

impl FromStr for Background {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let is_list = text.contains([',', '=', ' ']) && !Path::new(text).exists();
        Ok(match text.to_ascii_lowercase().as_str() {
            "input" => Self::Input,
            "uniform" => Self::Uniform,
            _ if is_list && text.ends_with(|c: char| c.is_ascii_digit()) => Self::Listed(text.into()),
            _ => Self::File(text.into()),
        })
    }
}

impl Background {
    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// None stands for the input's own.
    pub fn frequencies(&self, residues: Residues) -> Result<Option<Vec<f64>>> {
        Ok(Some(match self {
            Self::Input => return Ok(None),
            Self::Uniform => residues.uniform(),
            Self::Listed(list) => file::parse_background(&list.replace(',', " "), residues)
                .map_err(|why| Error::usage(format_args!("--background: {why}")))?,
            Self::File(path) => {
                let mut input = Input::open(path)?;
                let (name, head) = (input.name().to_owned(), input.peek()?);
                if holds_records(head) {
                    let mut reader = SequenceReader::new(input, &residues.alphabet(), Layouts::Named)?;
                    let counted = composition(&mut reader, residues)?;
                    if counted.counts().iter().all(|&count| count == 0) {
                        let message = "found no unambiguous letter to count; give another background";
                        return Err(Error::new(message).in_file(name));
                    }
                    counted.frequencies()
                } else {
                    let text = input.read_text(file::MOST_BYTES)?;
                    file::parse_background(&text, residues).map_err(|error| error.in_file(name))?
                }
            }
        }))
    }
}

pub(super) fn composition(reader: &mut SequenceReader, residues: Residues) -> Result<Composition> {
    let (mut composition, mut batch) = (Composition::of(residues, []), Sequences::new(&residues.alphabet()));
    while reader.read_batch(&mut batch, 1 << 20)? {
        codes_of(&batch).into_iter().for_each(|codes| composition.add(codes));
    }
    Ok(composition)
}
