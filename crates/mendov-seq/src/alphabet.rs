//! Alphabets and the codes that stand for their symbols.

use std::borrow::Cow;
use std::collections::HashMap;

use mendov_io::{Error, Result, excerpt};

/// The codes of [`Alphabet::dna`]. A base's complement is `3 - code`.
pub mod dna {
    /// Adenine.
    pub const A: u8 = 0;
    /// Cytosine.
    pub const C: u8 = 1;
    /// Guanine.
    pub const G: u8 = 2;
    /// Thymine, and uracil.
    pub const T: u8 = 3;
    /// Any base. The other ambiguity codes are larger.
    pub const N: u8 = 4;
}

/// In a table from bytes to codes, a byte that is no symbol.
pub(crate) const NO_CODE: u8 = u8::MAX;

const WRITTEN: &str = "DNA or protein";
const DNA: &str = "ACGT";
const PROTEIN: &str = "ACDEFGHIKLMNPQRSTVWY";

/// Symbols with codes `0..len()`, then the code of an [unknown](Alphabet::unknown) symbol, then those of
/// any other ambiguity letters.
///
/// ```
/// use mendov_seq::Alphabet;
///
/// let dna = Alphabet::dna();
/// assert_eq!(dna.code("u"), Some(3));
/// assert_eq!(dna.members(dna.code("R").unwrap()), [0, 2]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Alphabet {
    name: Option<&'static str>,
    symbols: Vec<String>,
    /// For every code, ambiguous or not, the symbols it stands for.
    members: Vec<Vec<u32>>,
    codes: HashMap<Vec<u8>, u32>,
    bytes: Box<[u8; 256]>,
    skips_masked: bool,
}

impl Alphabet {
    /// The most symbols in an alphabet.
    pub const MOST_SYMBOLS: usize = 1 << 20;

    /// A, C, G and T with the IUPAC codes. U is read as T, and X as N.
    pub fn dna() -> Self {
        let ambiguous = [
            ("NX", DNA),
            ("R", "AG"),
            ("Y", "CT"),
            ("S", "CG"),
            ("W", "AT"),
            ("K", "GT"),
            ("M", "AC"),
            ("B", "CGT"),
            ("D", "AGT"),
            ("H", "ACT"),
            ("V", "ACG"),
        ];
        Self::built_in("dna", DNA, &[("U", "T")], &ambiguous)
    }

    /// The twenty amino acids with X, B, Z and J. U is read as C and O as K. The stop `*` has a
    /// code of its own, the last, with the meaning of X.
    pub fn protein() -> Self {
        let ambiguous = [("X", PROTEIN), ("B", "DN"), ("Z", "EQ"), ("J", "IL"), ("*", PROTEIN)];
        Self::built_in("protein", PROTEIN, &[("U", "C"), ("O", "K")], &ambiguous)
    }

    /// Every letter in each case, `*` and the gaps, for reading a [`Record`](crate::Record).
    pub fn written() -> Self {
        let symbols: String = ('A'..='Z').chain('a'..='z').chain("*-.~?".chars()).collect();
        Self::built_in(WRITTEN, &symbols, &[], &[])
    }

    /// DNA or protein in which soft-masked letters are read as [unknown](Alphabet::unknown). They are those
    /// in lower case, and those that a 2bit file marks.
    ///
    /// ```
    /// let dna = mendov_seq::Alphabet::dna().skipping_masked();
    /// assert_eq!((dna.code("C"), dna.code("c")), (Some(1), dna.code("N")));
    /// ```
    pub fn skipping_masked(mut self) -> Self {
        let unknown = self.unknown();
        for letter in b'a'..=b'z' {
            if self.codes.remove(&[letter][..]).is_some() {
                self.spell(vec![letter], unknown);
            }
        }
        Self { skips_masked: true, ..self }
    }

    pub(crate) fn skips_masked(&self) -> bool {
        self.skips_masked
    }

    fn built_in(
        name: &'static str,
        letters: &str,
        aliases: &[(&str, &str)],
        ambiguous: &[(&str, &str)],
    ) -> Self {
        let mut alphabet = Self::new(letters.chars().map(String::from)).expect("distinct letters");
        alphabet.name = Some(name);
        // N or X takes its place.
        alphabet.members.pop();
        for (spellings, meaning) in aliases.iter().chain(ambiguous) {
            let members: Vec<u32> =
                meaning.bytes().map(|letter| alphabet.bytes[letter as usize].into()).collect();
            let code = if let [only] = members[..] {
                only
            } else {
                alphabet.members.push(members);
                alphabet.members.len() as u32 - 1
            };
            for letter in spellings.bytes() {
                alphabet.spell(vec![letter.to_ascii_lowercase()], code);
                alphabet.spell(vec![letter], code);
            }
        }
        alphabet
    }

    /// An alphabet of any symbols. Letter case is ignored unless it tells two symbols apart.
    pub fn new(symbols: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let symbols: Vec<String> = symbols.into_iter().map(Into::into).collect();
        if !(1..=Self::MOST_SYMBOLS).contains(&symbols.len()) {
            return Err(Error::new(format_args!("an alphabet needs 1 to {} symbols", Self::MOST_SYMBOLS)));
        }
        let codes = 0..symbols.len() as u32;
        let members = codes.clone().map(|code| vec![code]).chain([codes.collect()]).collect();
        let mut alphabet = Self {
            name: None,
            symbols: Vec::new(),
            members,
            codes: HashMap::new(),
            bytes: Box::new([NO_CODE; 256]),
            skips_masked: false,
        };
        let characters = symbols.iter().all(|symbol| symbol.chars().count() == 1);
        for (code, symbol) in (0..).zip(&symbols) {
            let shown = excerpt(symbol.as_bytes());
            if symbol.is_empty() || symbol.contains(char::is_control) {
                let problem =
                    format!("the symbol '{shown}' is empty or holds a control character; rename it");
                return Err(Error::new(problem));
            }
            if alphabet.codes.contains_key(symbol.as_bytes()) {
                return Err(Error::new(format_args!("the symbol '{shown}' is listed twice; remove one")));
            }
            alphabet.spell(symbol.clone().into_bytes(), code);
        }
        let folded: std::collections::HashSet<_> =
            symbols.iter().map(|symbol| symbol.to_lowercase()).collect();
        if folded.len() == symbols.len() {
            for (code, symbol) in (0..).zip(&symbols) {
                alphabet.spell(symbol.to_lowercase().into_bytes(), code);
                alphabet.spell(symbol.to_uppercase().into_bytes(), code);
            }
        }
        alphabet.symbols = symbols;
        for code in (0..alphabet.len() as u32).filter(|_| !characters) {
            let word = alphabet.word(code).into_owned();
            if alphabet.code(&word).is_some_and(|other| other != code) {
                let shown = excerpt(word.as_bytes());
                return Err(Error::new(format_args!("two symbols would be written '{shown}'; rename one")));
            }
            alphabet.spell(word.into_bytes(), code);
        }
        Ok(alphabet)
    }

    /// `dna`, `protein`, a comma-separated list of symbols, or a string of one-character symbols.
    pub fn parse(text: &str) -> Result<Self> {
        let is_dna = ["rna", DNA, "ACGU"].iter().any(|spelling| text.eq_ignore_ascii_case(spelling));
        let other = if text.eq_ignore_ascii_case("amino") { "protein" } else { text };
        match Self::named(if is_dna { "dna" } else { other }) {
            Some(alphabet) => Ok(alphabet),
            None if text.contains(',') => Self::new(text.split(',').map(str::trim)),
            None => Self::new(text.chars().map(String::from)),
        }
    }

    /// The built-in alphabet `dna` or `protein`.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "dna" => Some(Self::dna()),
            "protein" => Some(Self::protein()),
            _ => None,
        }
    }

    fn spell(&mut self, spelling: Vec<u8>, code: u32) {
        let byte = if let [byte] = spelling[..] { Some(byte) } else { None };
        let code = *self.codes.entry(spelling).or_insert(code);
        if let (Some(byte), Ok(code)) = (byte, u8::try_from(code)) {
            self.bytes[byte as usize] = code;
        }
    }

    /// `dna` or `protein` for the built-in alphabets.
    pub fn name(&self) -> Option<&'static str> {
        self.name
    }

    /// Whether this is [`Alphabet::dna`].
    pub fn is_dna(&self) -> bool {
        self.name == Some("dna")
    }

    pub(crate) fn is_written(&self) -> bool {
        self.name == Some(WRITTEN)
    }

    /// The number of symbols, not counting ambiguity codes.
    #[expect(clippy::len_without_is_empty, reason = "an alphabet is never empty")]
    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    /// The number of codes, ambiguity codes included.
    pub fn code_count(&self) -> usize {
        self.members.len()
    }

    /// The code that stands for any symbol: N in DNA, X in protein, and otherwise a missing value.
    pub fn unknown(&self) -> u32 {
        self.len() as u32
    }

    /// The symbols in the order of their codes.
    pub fn symbols(&self) -> &[String] {
        &self.symbols
    }

    /// The code of a symbol or ambiguity letter.
    pub fn code(&self, symbol: impl AsRef<[u8]>) -> Option<u32> {
        let symbol = symbol.as_ref();
        let mixed_case = || {
            let lower = String::from_utf8_lossy(symbol).to_lowercase();
            let code = self.codes.get(lower.as_bytes())?;
            (self.codes.get(lower.to_uppercase().as_bytes()) == Some(code)).then_some(code)
        };
        self.codes.get(symbol).or_else(mixed_case).copied()
    }

    /// A symbol as it stands in a text of words: with `_` for whatever would part it.
    pub fn word(&self, code: u32) -> Cow<'_, str> {
        as_word(&self.symbols[code as usize])
    }

    /// The symbols as whole numbers, if they all are, as on a die.
    pub fn numbers(&self) -> Option<Vec<i64>> {
        self.symbols.iter().map(|symbol| as_number(symbol)).collect()
    }

    /// How many codes an array may hold. One past an alphabet of the user's own is likelier a slip
    /// than a missing value.
    pub fn array_codes(&self) -> usize {
        if self.name.is_some() { self.code_count() } else { self.len() }
    }

    /// How a code is written: its symbol, the first ambiguity letter for it, or `NA`.
    pub fn spelling(&self, code: u32) -> String {
        let letter =
            || (b'*'..=b'Z').find(|&letter| u32::from(self.bytes[letter as usize]) == code).map(char::from);
        self.symbols.get(code as usize).cloned().unwrap_or_else(|| letter().map_or("NA".into(), String::from))
    }

    /// The word of `length` symbols with this number in alphabetical order. Symbols longer than a
    /// character are separated by spaces.
    pub fn word_name(&self, number: usize, length: usize) -> String {
        let codes = (0..length as u32).rev().map(|back| (number / self.len().pow(back) % self.len()) as u32);
        if length == 1 || self.is_characters() {
            codes.map(|code| self.symbols[code as usize].as_str()).collect()
        } else {
            codes.map(|code| self.word(code)).collect::<Vec<_>>().join(" ")
        }
    }

    /// The symbols that a code stands for.
    pub fn members(&self, code: u32) -> &[u32] {
        &self.members[code as usize]
    }

    /// Whether every symbol is one character, so that sequences need no separators.
    pub fn is_characters(&self) -> bool {
        self.symbols.iter().all(|symbol| symbol.chars().count() == 1)
    }

    /// Refuses DNA or RNA that was read as protein, whose letters it shares. The first letters decide.
    /// `models` names what it was to be compared with.
    pub fn refuse_dna<'a>(&self, sequences: impl IntoIterator<Item = &'a [u8]>, models: &str) -> Result<()> {
        let letter =
            |&code: &u8| self.symbols().get(usize::from(code)).map_or(b'N', |symbol| symbol.as_bytes()[0]);
        // Chromosomes start with long runs of N.
        let letters = sequences.into_iter().flatten().map(letter).filter(|&letter| letter != b'N').take(5000);
        if self.is_dna() || !crate::LetterCounts::of(letters).is_surely_dna() {
            return Ok(());
        }
        Err(Error::new(format_args!(
            "this looks like DNA, but the {models} are of protein; translate it first, or use DNA {models}"
        )))
    }

    /// The code of each byte, if every symbol is one byte.
    pub(crate) fn byte_table(&self) -> Option<&[u8; 256]> {
        self.symbols.iter().all(|symbol| symbol.len() == 1).then_some(&self.bytes)
    }

    /// The message for a symbol outside this alphabet.
    pub(crate) fn explain(&self, found: &[u8], position: usize) -> String {
        let listed = || {
            let more = if self.len() > 30 { " …" } else { "" };
            format!("the alphabet ({}{more})", self.symbols[..self.len().min(30)].join(" "))
        };
        let advice = match found {
            [b'-' | b'.'] if self.name.is_some() => "remove alignment gaps first",
            [b'0'..=b'9'] if self.name.is_some() => "remove position numbers from the sequence lines",
            _ if self.is_dna() && Self::protein().code(found).is_some() => {
                "this looks like protein, and DNA is needed; give DNA here, or translate what it is compared with"
            }
            _ if self.name.is_some() => "check that the file holds only sequences",
            _ => "correct it, or add it to the model's alphabet",
        };
        let alphabet = self.name.map_or_else(listed, |name| format!("the {name} alphabet"));
        format!("'{}' at position {position} is not in {alphabet}; {advice}", excerpt(found))
    }
}

/// The whole number that is written just like a symbol, as 1 is like `1` and unlike `01`.
pub(crate) fn as_number(symbol: &str) -> Option<i64> {
    symbol.parse().ok().filter(|number: &i64| number.to_string() == symbol)
}

/// A name as one word of a text.
pub(crate) fn as_word(name: &str) -> Cow<'_, str> {
    let is_mark = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"');
    if name.contains(is_mark) { name.replace(is_mark, "_").into() } else { name.into() }
}
