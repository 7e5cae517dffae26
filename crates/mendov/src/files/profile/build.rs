//! Profiles from alignments.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, Result, excerpt};
use mendov_profile::Builder;
use mendov_runtime::ordered_pipeline;
use mendov_seq::{Alignment, AlignmentReader, Alphabet};

use crate::files::{Report, counted, outputs};

/// Writes a HMMER3 profile for each alignment.
#[derive(Clone, Debug)]
pub struct Build {
    /// In any format that [`AlignmentReader`] takes; a file may hold several alignments.
    pub alignments: Vec<PathBuf>,
    /// Where the profiles go.
    pub output: PathBuf,
    /// For a single profile, in place of the alignment's own name or its file's.
    pub name: Option<String>,
    /// In place of the one that the letters suggest.
    pub alphabet: Option<Alphabet>,
    /// How to build.
    pub builder: Builder,
}

impl Build {
    /// Builds them on threads.
    pub fn run(&self) -> Result<Report> {
        let inputs: Vec<&Path> = self.alignments.iter().map(PathBuf::as_path).collect();
        mendov_io::check_paths(&inputs, &[&self.output])?;
        let mut output = outputs::create(&self.output, &["hmm"])?;
        let (mut paths, mut current, mut count) = (inputs.iter(), None, 0);
        let produce = |(): &mut ()| loop {
            if let Some((reader, path, file, number)) = &mut current
                && let Some(alignment) = AlignmentReader::next(reader).transpose()?
            {
                (*number, count) = (*number + 1, count + 1);
                if self.name.is_some() && count > 1 {
                    return Err(Error::usage("--name names one profile, but there are several alignments"));
                }
                let own = self
                    .name
                    .as_deref()
                    .or(alignment.note("ID"))
                    .map(str::trim)
                    .filter(|name| !name.is_empty());
                let numbered = if *number > 1 { format!("_{number}") } else { String::new() };
                let name = own.map_or_else(|| super::named_after(Some(*path)) + &numbered, Into::into);
                return Ok(Some((alignment, name, String::clone(file))));
            }
            let Some(&path) = paths.next() else { return Ok(None) };
            let input = Input::open(path)?;
            let file = input.name().to_owned();
            current = Some((AlignmentReader::new(input, self.alphabet.as_ref()), path, file, 0));
        };
        let build = |(): &mut (), (alignment, name, file): (Alignment, String, String)| {
            let profile = self.builder.build(&name, &alignment).map_err(|e| {
                Error::new(format_args!("in the alignment '{}': {e}", excerpt(name.as_bytes()))).in_file(file)
            })?;
            Ok((profile.to_string(), profile.len(), alignment.rows().len()))
        };
        let (mut nodes, mut rows) = (0, 0);
        ordered_pipeline(
            16,
            || (),
            produce,
            build,
            |built: (String, usize, usize)| {
                (nodes, rows) = (nodes + built.1, rows + built.2);
                output.write(built.0.as_bytes())
            },
        )?;
        output.commit()?;
        let (profiles, nodes, rows) =
            (counted(count, "profile"), counted(nodes, "node"), counted(rows, "sequence"));
        Ok(Report::new(format!("built {profiles} with {nodes} from {rows}")))
    }
}
