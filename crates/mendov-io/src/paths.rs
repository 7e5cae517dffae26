//! What the name of an output means.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Whether an output of this name is standard output.
pub fn is_standard(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name))
}

/// Whether an output of this name is an ordinary file, and no stream or device.
pub fn is_file_name(path: &Path) -> bool {
    !is_standard(path) && !is_special(path)
}

pub(crate) fn is_special(path: &Path) -> bool {
    let is_descriptor =
        ["/dev/fd", "/proc/self/fd", "/dev/stderr"].iter().any(|folder| path.starts_with(folder));
    is_descriptor || fs::metadata(path).is_ok_and(|about| !about.is_file())
}

/// The file that writing to `path` makes or replaces: that behind any symbolic links.
pub(crate) fn destination(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let last = std::iter::successors(Some(absolute), follow).take(MOST_LINKS).last().unwrap_or_default();
    last.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(last.file_name()?))).unwrap_or(last)
}

pub(crate) fn is_gzip(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["gz", "bgz"].iter().any(|gzip| extension.eq_ignore_ascii_case(gzip)))
}

/// The lower-case extension that picks an output's format, looking past a final `.gz` or `.bgz`.
///
/// ```
/// assert_eq!(mendov_io::format_extension("a.bedGraph.gz".as_ref()), "bedgraph");
/// ```
pub fn format_extension(path: &Path) -> String {
    let plain = if is_gzip(path) { path.with_extension("") } else { path.to_owned() };
    plain.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Refuses a missing input, and an output that is one of the inputs or is named twice.
pub fn check_paths(inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<()> {
    let stream = Path::new("-");
    if inputs.iter().filter(|input| *input == stream).count() > 1 {
        return Err(Error::usage("standard input can stand for only one of the input files"));
    }
    let handle = |path: &Path| match path {
        _ if path == stream => same_file::Handle::stdin().ok(),
        _ if is_special(path) => None,
        _ => same_file::Handle::from_path(path).ok(),
    };
    let place = |path: &Path| if is_standard(path) { stream.into() } else { destination(path) };
    for (i, output) in outputs.iter().enumerate() {
        let existing = is_file_name(output).then(|| handle(output)).flatten();
        let problem = if existing.is_some() && inputs.iter().any(|input| handle(input) == existing) {
            "this is also an input; choose another name for the output"
        } else if output != Path::new("/dev/null")
            && outputs[..i].iter().any(|other| place(other) == place(output))
        {
            "two outputs would go here; give each its own file"
        } else {
            continue;
        };
        return Err(Error::usage(problem).in_file(output.display()));
    }
    // Better now than after the files before it have been worked through.
    for input in inputs.iter().filter(|input| *input != stream) {
        let is_dna = input
            .to_str()
            .is_some_and(|name| name.len() > 3 && name.bytes().all(|byte| b"ACGTUN".contains(&byte)));
        let what = if is_dna { "give letters with `seq`; as a file, cannot open" } else { "cannot open" };
        fs::metadata(input).map_err(|cause| Error::io(what, &cause).in_file(input.display()))?;
    }
    Ok(())
}
