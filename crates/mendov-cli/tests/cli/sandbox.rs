//! A scratch folder in which to run the command.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A file under `MENDOV_DATA`, which if relative starts from the repository.
pub fn data(path: &str) -> PathBuf {
    in_repository(std::env::var_os("MENDOV_DATA").expect("MENDOV_DATA names the data folder")).join(path)
}

/// The letters of a gzipped FASTA file with one record.
pub fn letters_of(path: &Path) -> String {
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text.lines().skip(1).collect()
}

/// The 1 Mb example.
pub fn slice() -> String {
    letters_of(&in_repository("examples/chr20_slice.fa.gz"))
}

pub fn fasta(id: &str, letters: &str) -> String {
    letters
        .as_bytes()
        .chunks(60)
        .fold(format!(">{id}\n"), |text, line| text + str::from_utf8(line).unwrap() + "\n")
}

pub fn reverse_complement(letters: &str) -> String {
    letters
        .chars()
        .rev()
        .map(|letter| "ACGT".find(letter).map_or(letter, |code| char::from(b"TGCA"[code])))
        .collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// BGZF blocks, the last of them the end marker.
pub fn bgzf(bytes: &[u8]) -> Vec<Vec<u8>> {
    let block = |part: &[u8]| {
        let body =
            if part.is_empty() { vec![3, 0, 0, 0, 0, 0, 0, 0, 0, 0] } else { gzip(part)[10..].to_vec() };
        [
            &[31, 139, 8, 4, 0, 0, 0, 0, 0, 255, 6, 0, 66, 67, 2, 0],
            &(body.len() as u16 + 17).to_le_bytes()[..],
            &body,
        ]
        .concat()
    };
    bytes.chunks(60_000).chain([&[][..]]).map(block).collect()
}

pub fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split('\t').collect()).collect()
}

/// The numbers under a heading of a table.
pub fn column(table: &str, name: &str) -> Vec<f64> {
    let rows = rows(table);
    let index = rows[0].iter().position(|&heading| heading == name).unwrap();
    rows[1..].iter().map(|row| row[index].parse().unwrap()).collect()
}

#[track_caller]
pub fn assert_numbers(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found.iter().zip(expected).all(|(a, b)| a == b || (a - b).abs() <= tolerance);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// `(chrom, start, end)` of each BED row.
pub fn intervals(bed: &str) -> Vec<(String, usize, usize)> {
    rows(bed)
        .iter()
        .map(|row| (row[0].to_owned(), row[1].parse().unwrap(), row[2].parse().unwrap()))
        .collect()
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Brings in a file of the validation data.
    pub fn link(&self, name: &str, path: &str) {
        self.write(name, std::fs::read(data(path)).unwrap());
    }

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<_> = std::fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// A shell command in this folder, with `mendov` on the path.
    pub fn shell(&self, script: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_mendov")).parent().unwrap().to_owned();
        let path = std::env::join_paths(
            [folder].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
        )
        .unwrap();
        let mut command = Command::new("bash");
        command
            .args(["-e", "-o", "pipefail", "-c", script])
            .current_dir(self.0.path())
            .env("PATH", path)
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, script: &str) -> Output {
        self.shell(script).output().unwrap()
    }

    /// Standard output and standard error of a script that must succeed.
    #[track_caller]
    pub fn both(&self, script: &str) -> (String, String) {
        let output = self.run(script);
        let (out, err) =
            (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        assert!(output.status.success(), "{script}: {err}");
        (out, err)
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        self.both(script).0
    }

    /// Checks that a script fails with this code and message, and leaves no new file.
    #[track_caller]
    pub fn fails(&self, script: &str, code: i32, message: &str) {
        let (before, output) = (self.files(), self.run(script));
        let err = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && err.contains(message),
            "{script}: {:?}: {err}",
            output.status
        );
        assert_eq!(self.files(), before, "{script}");
    }
}
