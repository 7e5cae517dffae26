//! What a file of draws says outside its cells: comments and line ends.

use std::sync::Arc;

use mendov_io::{Input, Result, parse_number};

/// More than the longest line that a sheet takes.
const CHUNK: u64 = 257 << 20;

/// The whole of one file.
pub(super) struct Text {
    bytes: Arc<Vec<u8>>,
    line_end: u8,
}

impl Text {
    /// Gives the text, and an input that reads it again.
    pub fn read(mut input: Input) -> Result<(Self, Input)> {
        let (mut bytes, mut start) = (Vec::new(), 0);
        // Endless input without lines stops here, and the sheet refuses it.
        while input.read_up_to(CHUNK, &mut bytes)? as u64 == CHUNK
            && bytes[start..].iter().any(|byte| b"\n\r".contains(byte))
        {
            start = bytes.len();
        }
        let (line_end, bytes) = (if bytes.contains(&b'\n') { b'\n' } else { b'\r' }, Arc::new(bytes));
        let again = Input::from_shared(input.name(), bytes.clone(), bytes.len());
        Ok((Self { bytes, line_end }, again))
    }

    /// Each line with its end and its number, counted from 1.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let mut rest = &self.bytes[..];
        (1..).zip(std::iter::from_fn(move || {
            let line = rest;
            let length = std::io::BufRead::skip_until(&mut rest, self.line_end).ok()?;
            (length > 0).then(|| &line[..length])
        }))
    }

    /// The lines on which Stan ends a warm-up, and the last line if it has no end.
    pub fn landmarks(&self) -> (Vec<u64>, Option<u64>) {
        let (mut adapted, mut unended) = (Vec::new(), None);
        for (number, line) in self.lines() {
            if line.strip_prefix(b"\"").unwrap_or(line).starts_with(b"# Adaptation terminated") {
                adapted.push(number);
            }
            unended = (!matches!(line.last(), Some(b'\n' | b'\r'))).then_some(number);
        }
        (adapted, unended)
    }

    /// The last comment above line `before` that holds `count` names, as numpy writes a header.
    pub fn commented_header(&self, before: u64, count: usize) -> Option<Vec<String>> {
        let names = |(_, line): (u64, &[u8])| {
            let line = String::from_utf8_lossy(line);
            let comment = line.trim().strip_prefix('#')?.trim_start_matches('#');
            ['\t', ';', ',', ' '].into_iter().filter(|&by| by == ' ' || comment.contains(by)).find_map(|by| {
                let cells = comment.split(by).map(|name| name.trim().trim_matches('"'));
                let names: Vec<String> = cells.filter(|name| !name.is_empty()).map(str::to_owned).collect();
                let is_name = |name: &String| !name.contains('=') && parse_number(name).is_none();
                (names.len() == count && names.iter().all(is_name)).then_some(names)
            })
        };
        self.lines().take_while(|line| line.0 < before).filter_map(names).last()
    }
}

/// The rows of warm-up, by the settings that CmdStan and RStan write as comments at the top.
pub(super) fn saved_warm_up(head: &str) -> usize {
    let setting = |names: &[&str]| {
        head.split(['\n', '\r']).find_map(|line| {
            let (name, value) = line.trim_start_matches([' ', '"']).strip_prefix('#')?.split_once('=')?;
            let word = value.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            names.contains(&name.trim()).then(|| word.to_lowercase())
        })
    };
    let count = |names: &[&str]| setting(names).and_then(|value| value.parse::<usize>().ok());
    let is_saved = setting(&["save_warmup"]).is_some_and(|value| value == "1" || value == "true");
    // CmdStan's sampler for fixed parameters has no warm-up, whatever the settings say.
    if !is_saved || setting(&["algorithm"]).is_some_and(|name| name == "fixed_param") {
        return 0;
    }
    count(&["num_warmup", "warmup"]).unwrap_or(0).div_ceil(count(&["thin"]).unwrap_or(1).max(1))
}
