//! Opening files of draws, and finding the index of a CODA chain.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, MemoryFile, Meter, Result};
use mendov_mcmc::format::{self, Contents, Log, Selection, coda};
use rayon::prelude::*;

/// A log for each file that holds draws. A [`Log`] may also be the value of a [`MemoryFile`].
pub(super) fn read(files: &[PathBuf], selection: &Selection, meter: &Meter) -> Result<Vec<Log>> {
    meter.start(Some(files.len() as u64));
    let open = |path: &PathBuf| match MemoryFile::take_value::<Log>(path) {
        Some(log) => Ok(Contents::Log(log.select(selection))),
        None => format::read(Input::open(path)?, selection),
    };
    let contents: Vec<_> = files.par_iter().map(|path| open(path).inspect(|_| meter.advance(1))).collect();
    let contents = contents.into_iter().collect::<Result<Vec<_>>>()?;
    let indexes: Vec<coda::Index> = contents.iter().filter_map(as_index).collect();
    let mut logs = Vec::new();
    for (path, contents) in files.iter().zip(contents) {
        match contents {
            Contents::Log(log) => logs.push(log),
            Contents::CodaChain(chain) => {
                let index = if let [index] = &indexes[..] { index } else { &index_beside(path)? };
                logs.push(chain.named(index)?.select(selection));
            }
            Contents::CodaIndex(_) => {}
        }
    }
    if logs.is_empty() && !indexes.is_empty() {
        return Err(
            Error::new("this is a CODA index; give the chains' files too").in_file(files[0].display())
        );
    }
    Ok(logs)
}

fn as_index(contents: &Contents) -> Option<coda::Index> {
    if let Contents::CodaIndex(index) = contents { Some(index.clone()) } else { None }
}

fn index_beside(chain: &Path) -> Result<coda::Index> {
    let names = coda::index_names(&chain.file_name().unwrap_or_default().to_string_lossy());
    let Some(path) = names.iter().map(|name| chain.with_file_name(name)).find(|path| path.is_file()) else {
        let problem = "this could be a CODA chain, or numbered draws of one parameter; give the CODA index as \
                       another file, or pass --time-column 1";
        return Err(Error::new(problem).in_file(chain.display()));
    };
    as_index(&format::read(Input::open(&path)?, &Selection::default())?).ok_or_else(|| {
        Error::new("a CODA index needs rows of a name, a first row and a last row").in_file(path.display())
    })
}
