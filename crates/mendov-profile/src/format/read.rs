//! Reading versions 2 and 3/b to 3/f, each profile by its own.

mod version2;

use mendov_io::{Error, Format, Input, Result, excerpt};
use mendov_seq::Alphabet;

use super::{CONSENSUS, MARK_TAGS, MASK, REFERENCE, STRUCTURE, TAILS};
use crate::{Calibration, Marks, Profile, Tail, Transitions};

/// Ten times what the longest profile takes.
const MOST_BYTES: usize = 500 << 20;

/// Cuts a file into the texts of its profiles, which other threads may then parse.
pub struct ProfileReader {
    input: Input,
    line: u64,
    count: usize,
}

/// The lines of one profile, up to its closing `//`.
pub struct ProfileText {
    file: String,
    first_line: u64,
    text: Vec<u8>,
}

impl ProfileReader {
    /// Reads from the start of `input`.
    pub fn new(input: Input) -> Self {
        Self { input, line: 0, count: 0 }
    }

    /// The next profile's text. A file without any is an error.
    pub fn next_text(&mut self) -> Result<Option<ProfileText>> {
        if self.line == 0 {
            // A pressed profile gets its own advice below.
            let needed = "profiles in HMMER3's format, which 'mendov profile build' makes from an alignment";
            self.input.check_format(&[Format::Hmmer, Format::Binary], needed)?;
        }
        let (mut line, mut text, mut first_line, mut stray) = (Vec::new(), Vec::new(), 0, None);
        while self.input.read_line(&mut line, 1 << 20)? {
            self.line += 1;
            let words = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let is_header = words.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"HMMER"));
            if text.is_empty() && !is_header {
                if words.first().is_some_and(|&first| first != b'#') {
                    // A title may stand above the first profile, but a damaged profile may not pass for one.
                    let earlier = stray.get_or_insert_with(|| (self.line, self.not_a_profile(words))).0;
                    if self.count > 0 || self.line > earlier + 4 {
                        break;
                    }
                }
                continue;
            }
            if text.is_empty() {
                first_line = self.line;
            } else if words == b"//" {
                self.count += 1;
                return Ok(Some(ProfileText { file: self.input.name().into(), first_line, text }));
            } else if is_header || text.len() > MOST_BYTES {
                break;
            }
            text.extend(words);
            text.push(b'\n');
        }
        match stray {
            _ if !text.is_empty() => Err(self
                .input
                .error(format_args!("the profile from line {first_line} has no closing '//', so it is cut short; fetch it again"))
                .at_line(self.line)),
            Some((_, error)) => Err(error),
            None if self.count == 0 => Err(self.input.error("it is empty, but should hold profiles")),
            None => Ok(None),
        }
    }

    fn not_a_profile(&self, line: &[u8]) -> Error {
        let (found, advice) = if line.contains(&0) || str::from_utf8(line).is_err() {
            ("binary data".into(), "give the text file, not its binary or pressed form")
        } else {
            (format!("'{}'", excerpt(line)), "'mendov profile build' makes one from an alignment")
        };
        let message = format!("found {found} where a profile should start with 'HMMER3'; {advice}");
        self.input.error(message).at_line(self.line)
    }
}

impl Profile {
    /// Every profile of a HMMER3 text file.
    pub fn read_all(input: Input) -> Result<Vec<Self>> {
        let mut reader = ProfileReader::new(input);
        std::iter::from_fn(|| reader.next_text().transpose()).map(|text| text?.parse()).collect()
    }

    /// The profile that has this name or accession, or else the only one.
    pub fn read_one(input: Input, name: Option<&str>) -> Result<Self> {
        let mut reader = ProfileReader::new(input);
        while let Some(text) = reader.next_text()? {
            let profile = text.parse()?;
            let Some(name) = name else {
                let several = Error::new("a second profile starts here; choose one with `name`");
                return reader.next_text()?.map_or(Ok(profile), |second| Err(second.locate(several)));
            };
            if profile.is_called(name) {
                return Ok(profile);
            }
        }
        Err(no_such_profile(name.unwrap_or_default()).in_file(reader.input.name()))
    }
}

pub(crate) fn no_such_profile(name: &str) -> Error {
    let name = excerpt(name.as_bytes());
    Error::new(format_args!(
        "no profile has the name or accession '{name}'; give what a NAME or ACC line has"
    ))
}

impl ProfileText {
    /// The profile.
    pub fn parse(&self) -> Result<Profile> {
        self.read(Lines::profile)
    }

    /// The indices of those `names` that are the profile's name or accession. Only the header is parsed.
    pub(crate) fn called(&self, names: &[String]) -> Result<Vec<usize>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let (profile, ..) = self.read(|lines| lines.next().and_then(|_| lines.header()))?;
        Ok((0..names.len()).filter(|&index| profile.is_called(&names[index])).collect())
    }

    fn read<'a, T>(&'a self, part: impl FnOnce(&mut Lines<'a>) -> Result<T>) -> Result<T> {
        let mut lines = Lines { rest: &self.text, number: self.first_line - 1 };
        part(&mut lines).map_err(|e| e.in_file(&self.file).at_line(lines.number))
    }

    /// Places an error at this profile's start.
    pub(crate) fn locate(&self, error: Error) -> Error {
        error.in_file(&self.file).at_line(self.first_line)
    }
}

struct Lines<'a> {
    rest: &'a [u8],
    number: u64,
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn number<T: std::str::FromStr>(word: &[u8]) -> Result<T> {
    let parsed = str::from_utf8(word).ok().filter(|_| word.iter().any(u8::is_ascii_digit));
    parsed
        .and_then(|text| text.trim_end_matches(';').parse().ok())
        .ok_or_else(|| Error::new(format_args!("found '{}' where a number should be", excerpt(word))))
}

/// Reads `count` probabilities that form distributions of the given sizes, and returns the rest.
fn probabilities<'a>(mut line: &'a [u8], sizes: &[usize], into: &mut Vec<f64>) -> Result<&'a [u8]> {
    for &size in sizes {
        let mut sum = 0.0;
        for _ in 0..size {
            line = line.trim_ascii_start();
            let (cost, length) = match *line {
                [] => {
                    return Err(Error::new(format_args!("expected {} numbers", sizes.iter().sum::<usize>())));
                }
                // Nearly every number is written so.
                [units, b'.', a, b, c, d, e, b' ', ..]
                    if [units, a, b, c, d, e].iter().all(u8::is_ascii_digit) =>
                {
                    let scaled =
                        [units, a, b, c, d, e].iter().fold(0, |n, digit| 10 * n + u32::from(digit - b'0'));
                    (f64::from(scaled) / 1e5, 7)
                }
                _ => {
                    let word = words(line).next().unwrap_or_default();
                    (if word == b"*" { f64::INFINITY } else { number(word)? }, word.len())
                }
            };
            line = &line[length..];
            into.push((-cost).exp());
            sum += into[into.len() - 1];
        }
        if !mendov_prob::is_near_one(sum) {
            return Err(Error::new(format_args!(
                "these are −ln p of probabilities that sum to {sum:.4}, not to 1"
            )));
        }
    }
    Ok(line)
}

impl<'a> Lines<'a> {
    fn next(&mut self) -> Result<&'a [u8]> {
        loop {
            self.number += 1;
            let end = memchr::memchr(b'\n', self.rest)
                .ok_or_else(|| Error::new("the profile ends too early; it is cut short, or LENG is wrong"))?;
            let line = &self.rest[..end];
            self.rest = &self.rest[end + 1..];
            if line.first().is_some_and(|&first| first != b'#') {
                return Ok(line);
            }
        }
    }

    fn profile(&mut self) -> Result<Profile> {
        let version = self.next()?;
        // Which of the letter marks a node's line ends with.
        let columns: &[usize] = match version.to_ascii_lowercase().get(5..8) {
            Some(b"3/b" | b"3/c" | b"3/d") => &[REFERENCE, STRUCTURE],
            Some([b'2', b'.', _]) => return self.profile_of_version_2(),
            Some(b"3/e") => &[CONSENSUS, REFERENCE, STRUCTURE],
            Some(b"3/f") => &[CONSENSUS, REFERENCE, MASK, STRUCTURE],
            _ => {
                let found = excerpt(version);
                return Err(Error::new(format_args!(
                    "'{found}' is not HMMER2 or HMMER3/b to 3/f; convert it with hmmconvert"
                )));
            }
        };
        let (mut profile, length, marked) = self.header()?;
        let letters = profile.alphabet.len();
        self.next()?;
        let mut line = self.next()?;
        if line.get(..5).is_some_and(|tag| tag.eq_ignore_ascii_case(b"COMPO")) {
            probabilities(&line[5..], &[letters], profile.composition.insert(Vec::new()))?;
            line = self.next()?;
        }
        let (mut last_inserts, mut moves): (&[u8], _) = (&[], Vec::new());
        for node in 0..=length {
            if node > 0 {
                let mut rest = words(probabilities(self.next_node(node)?, &[letters], &mut profile.matches)?);
                let column = rest.next().filter(|word| *word != b"-").map(number).transpose()?;
                let mut marks = Marks { column, ..Marks::default() };
                for (&kind, word) in columns.iter().zip(rest) {
                    marks.letters[kind] =
                        Some(word[0]).filter(|mark| marked[kind] && mark.is_ascii_graphic());
                }
                profile.marks.push(marks);
                line = self.next()?;
            }
            if line == last_inserts {
                profile.inserts.extend_from_within(profile.inserts.len() - letters..);
            } else {
                probabilities(line, &[letters], &mut profile.inserts)?;
            }
            last_inserts = line;
            moves.clear();
            probabilities(self.next()?, &[3, 2, 2], &mut moves)?;
            profile.transitions.push(Transitions::from(std::array::from_fn(|index| moves[index])));
        }
        self.end(profile)
    }

    /// The line that starts a node, without its number.
    fn next_node(&mut self, node: usize) -> Result<&'a [u8]> {
        let line = self.next()?;
        let label = words(line).next().unwrap_or_default();
        if number::<usize>(label).ok() != Some(node) {
            return Err(Error::new(format_args!(
                "found '{}' where node {node} should start",
                excerpt(label)
            )));
        }
        Ok(&line[label.len()..])
    }

    /// The profile, if no line is left.
    fn end(&mut self, profile: Profile) -> Result<Profile> {
        let length = profile.len();
        match self.next() {
            Ok(_) => {
                Err(Error::new(format_args!("the profile goes on past the {length} nodes that LENG gives")))
            }
            Err(_) => Ok(profile),
        }
    }

    /// A profile without nodes, its length, and which marks its nodes carry.
    fn header(&mut self) -> Result<(Profile, usize, [bool; 4])> {
        let (mut notes, mut tails, mut marked) = (Vec::new(), [None; 3], [false; 4]);
        let (mut length, mut alphabet, mut gathering) = (None, None, None);
        loop {
            let line = self.next()?;
            let fields: Vec<&[u8]> = words(line).collect();
            let tag = String::from_utf8_lossy(fields[0]).to_ascii_uppercase();
            let text = String::from_utf8_lossy(line[fields[0].len()..].trim_ascii()).into_owned();
            let field = |index: usize| fields.get(index).copied().unwrap_or_default();
            let finite = |index| {
                let value: f64 = number(field(index))?;
                if value.is_finite() { Ok(value) } else { Err(Error::new("this number is too large")) }
            };
            match tag.as_str() {
                "HMM" => break,
                "LENG" => {
                    let most = Profile::MOST_NODES;
                    length = Some(number(field(1))?).filter(|length| (1..=most).contains(length));
                    length.ok_or_else(|| Error::new(format_args!("a profile has 1 to {most} nodes")))?;
                }
                "ALPH" => {
                    alphabet = Some(match text.to_ascii_lowercase().as_str() {
                        "amino" => Alphabet::protein(),
                        "dna" | "rna" | "nucleic" => Alphabet::dna(),
                        _ => return Err(Error::new("the alphabet must be amino, DNA or RNA")),
                    });
                }
                "GA" => gathering = Some([finite(1)?, finite(if fields.len() > 2 { 2 } else { 1 })?]),
                "STATS" => {
                    let kind = TAILS.iter().position(|name| field(2).eq_ignore_ascii_case(name.as_bytes()));
                    let tail = Tail { location: finite(3)?, lambda: finite(4)? };
                    let wrong = || {
                        Error::new(
                            "STATS LOCAL takes MSV, VITERBI or FORWARD, a location and a positive slope",
                        )
                    };
                    tails[kind.filter(|_| tail.lambda > 0.0).ok_or_else(wrong)?] = Some(tail);
                }
                "MAP" => {}
                _ if !fields[0].iter().all(u8::is_ascii_alphanumeric) => {
                    let found = excerpt(fields[0]);
                    return Err(Error::new(format_args!(
                        "found '{found}' where a header line should start with its tag"
                    )));
                }
                _ => match MARK_TAGS.iter().position(|name| *name == tag) {
                    Some(kind) => marked[kind] = text.eq_ignore_ascii_case("yes"),
                    None => notes.push((tag, text)),
                },
            }
        }
        let mut take = |tag| {
            notes
                .iter()
                .position(|note| note.0 == tag)
                .map(|at| notes.remove(at).1)
                .filter(|text| !text.is_empty())
        };
        let missing = |tag| Error::new(format_args!("the header above has no {tag} line"));
        let word = |text: String| text.split_whitespace().collect::<Vec<_>>().join("_");
        let profile = Profile {
            name: take("NAME").map(word).ok_or_else(|| missing("NAME"))?,
            accession: take("ACC").map(word),
            description: take("DESC"),
            gathering,
            calibration: match tails {
                [Some(ungapped), Some(viterbi), Some(forward)] => {
                    Some(Calibration { ungapped, viterbi, forward })
                }
                _ => None,
            },
            composition: None,
            notes,
            alphabet: alphabet.ok_or_else(|| missing("ALPH"))?,
            matches: Vec::new(),
            inserts: Vec::new(),
            transitions: Vec::new(),
            marks: Vec::new(),
        };
        Ok((profile, length.ok_or_else(|| missing("LENG"))?, marked))
    }
}
