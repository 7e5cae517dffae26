//! A folder whose files appear all together or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use crate::output::drafts;
use crate::paths::destination;
use crate::{Error, Output, Result, excerpt};

/// A folder of results. Its files wait in a hidden one, and hold no handles there, so they may be many.
///
/// If the folder exists, its other files stay.
///
/// ```
/// let parent = tempfile::tempdir().unwrap();
/// let folder = mendov_io::Folder::create(&parent.path().join("results"))?;
/// folder.save("a.txt", "done")?;
/// assert!(!parent.path().join("results").exists());
/// folder.commit()?;
/// assert!(parent.path().join("results/a.txt").exists());
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Folder {
    /// As the user wrote it.
    name: PathBuf,
    target: PathBuf,
    draft: PathBuf,
}

impl Folder {
    /// Starts a folder. The one that it lies in must exist.
    pub fn create(path: &Path) -> Result<Self> {
        let target = destination(path);
        if target.exists() && !target.is_dir() {
            return Err(Error::usage("this is a file, and the results need a folder").in_file(path.display()));
        }
        // Within the folder if it exists, since it may be a file system of its own.
        let place = if target.exists() { &target } else { target.parent().unwrap_or(Path::new(".")) };
        let mut drafts = drafts();
        let made = tempfile::Builder::new().prefix(".mendov-").tempdir_in(place);
        let draft = made
            .map_err(|cause| {
                Error::io("cannot create the folder", &cause.kind().into()).in_file(path.display())
            })?
            .keep();
        drafts.push(draft.clone());
        Ok(Self { name: path.into(), target, draft })
    }

    /// Starts a file, perhaps within a `subfolder`. It must be committed before the folder is.
    pub fn file(&self, subfolder: Option<&str>, name: &str) -> Result<Output> {
        let refuse = |problem: &str| {
            Err(Error::new(format_args!("the file '{}' {problem}", excerpt(name.as_bytes())))
                .in_file(self.name.display()))
        };
        if name.contains(['/', '\\']) || name.contains(char::is_control) || name.starts_with('.') {
            return refuse(
                "would have a slash, a control character or a first dot; change the names that it is made of",
            );
        }
        let within = Path::new(subfolder.unwrap_or_default()).join(name);
        let (path, shown) = (self.draft.join(&within), self.name.join(&within).display().to_string());
        if path.exists() {
            return refuse("would be written twice; change the names that it is made of");
        } else if self.target.join(&within).is_dir() {
            return refuse("would replace a folder; move that away");
        }
        let parent = self.draft.join(subfolder.unwrap_or_default());
        fs::create_dir_all(parent)
            .map_err(|cause| Error::io("cannot create the file", &cause).in_file(&shown))?;
        Ok(Output::create(path)?.named(shown))
    }

    /// Writes a whole file.
    pub fn save(&self, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
        let mut file = self.file(None, name)?;
        file.write(text.as_ref())?;
        file.commit()
    }

    /// Puts the files in their places.
    pub fn commit(self) -> Result<()> {
        let _no_interrupt = drafts();
        merge(&self.draft, &self.target)
            .map_err(|cause| Error::io("cannot write", &cause).in_file(self.name.display()))
    }
}

/// Moves a file or a folder. A folder that exists gets the other's entries.
fn merge(from: &Path, to: &Path) -> std::io::Result<()> {
    if !to.is_dir() {
        return fs::rename(from, destination(to));
    }
    let names: Vec<_> =
        fs::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<_>>()?;
    names.iter().try_for_each(|name| merge(&from.join(name), &to.join(name)))
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.draft);
        drafts().retain(|path| *path != self.draft);
    }
}
