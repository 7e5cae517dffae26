//! NCBI's text: a row of letters, then each letter with its scores. `#` starts a comment.

use std::fmt;

use mendov_io::table::{Reader, Role, Row};
use mendov_io::{Error, Input, Number, Result, excerpt};
use mendov_seq::Alphabet;

use super::{Matrix, usual_background};

const BACKGROUND: &str = "background";
const MOST_BYTES: u64 = 1 << 20;

/// The words of a row. Columns lined up by hand mix tabs and spaces, and empty cells hold nothing.
fn words<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    cells.flat_map(str::split_whitespace).collect()
}

fn is_letter(word: &str) -> bool {
    matches!(word.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z' | b'*'])
}

/// The letters that head the columns, perhaps after a word for the corner.
fn letters_of<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Vec<String>> {
    let words = words(cells);
    let letters = &words[usize::from(!is_letter(words.first()?))..];
    (letters.len() >= 4 && letters.iter().all(|word| is_letter(word)))
        .then(|| letters.iter().map(|letter| letter.to_ascii_uppercase()).collect())
}

/// A row's letter, which it need not state, and its scores.
fn scores(row: &Row, letters: &[String], place: usize) -> Result<(usize, Vec<f64>)> {
    let words = words(row.cells());
    let (name, numbers) = match &words[..] {
        [name, rest @ ..] | [rest @ .., name] if is_letter(name) => (Some(name), rest),
        all => (None, all),
    };
    let own =
        name.map_or(Some(place), |name| letters.iter().position(|letter| letter.eq_ignore_ascii_case(name)));
    let number = |word: &&str| {
        let word_shown = excerpt(word.as_bytes());
        (mendov_io::parse_number(word).filter(|score| score.is_finite())).ok_or_else(|| {
            row.error(format_args!("'{word_shown}' is no score; write a number in each column"))
        })
    };
    let scores = numbers.iter().map(number).collect::<Result<_>>()?;
    let own = own.filter(|&own| own < letters.len());
    Ok((
        own.ok_or_else(|| row.error("this row belongs to none of the letters that head the columns"))?,
        scores,
    ))
}

/// The list of a comment such as `# background A=0.3 …`.
fn background(line: &str) -> Option<&str> {
    let comment = line.trim_start().strip_prefix('#')?.trim_start_matches(['#', ' ', '\t']);
    let (word, list) = comment.split_once([' ', '\t', ':', ',', ';'])?;
    (word.eq_ignore_ascii_case(BACKGROUND) && list.contains('=')).then_some(list)
}

impl Matrix {
    /// Reads NCBI's text, or the same table with other separators. Rows are the query's letters; a
    /// lower triangle is mirrored. A comment such as `# background A=0.3 …` gives the frequencies.
    pub fn read(input: Input) -> Result<Self> {
        let name = input.name().to_owned();
        Self::parse(&name, &input.read_text(MOST_BYTES)?).map_err(|error| error.in_file(&name))
    }

    fn parse(name: &str, text: &str) -> Result<Self> {
        let mut input = Input::from_bytes(name, text)?;
        input.check_format(&[], "a substitution matrix")?;
        let mut table = Reader::open(input)?;
        let header =
            table.find_header(|row| Role::header_if(letters_of(row.cells()).is_some()))?.unwrap_or_default();
        let letters = letters_of(header.names.iter().map(String::as_str)).ok_or_else(|| {
            Error::new("no row of letters alone, such as A C G T, heads the scores; is this a matrix?")
        })?;
        if let Some(twice) = letters.iter().enumerate().find(|(i, letter)| letters[..*i].contains(letter)) {
            return Err(header.error(format_args!("{} heads two columns; remove one", twice.1)));
        }
        let (mut rows, mut place, mut is_triangle) = (vec![Vec::new(); letters.len()], 0, false);
        while let Some(row) = table.next_row()? {
            let (own, scores) = scores(row, &letters, place)?;
            is_triangle |= place == 0 && own == 0 && scores.len() == 1;
            let (letter, wanted) = (&letters[own], if is_triangle { own + 1 } else { letters.len() });
            if !rows[own].is_empty() {
                return Err(row.error(format_args!("{letter} has a second row; remove one")));
            } else if scores.len() != wanted {
                return Err(
                    row.error(format_args!("the row of {letter} has {} scores, not {wanted}", scores.len()))
                );
            }
            (rows[own], place) = (scores, place + 1);
        }
        if let Some(absent) = rows.iter().position(Vec::is_empty) {
            return Err(Error::new(format_args!("{} has no row; is the file truncated?", letters[absent])));
        }
        let dna = Alphabet::dna();
        let is_dna = letters.iter().all(|letter| letter == "*" || dna.code(letter).is_some());
        let alphabet = if is_dna { dna } else { Alphabet::protein() };
        // U stands in for T only where T is absent, and selenocysteine never overrides C.
        let column = |code: u32| {
            let exact = letters.iter().position(|letter| *letter == alphabet.spelling(code));
            exact.or_else(|| letters.iter().position(|letter| is_dna && alphabet.code(letter) == Some(code)))
        };
        let columns: Vec<_> = (0..alphabet.code_count() as u32).map(column).collect();
        let score = |a: u32, b: u32| {
            let (i, j) = (columns[a as usize]?, columns[b as usize]?);
            rows[i].get(j).or_else(|| rows[j].get(i)).copied()
        };
        let matrix = Self::new(name, &alphabet, score)?;
        match text.split(['\n', '\r']).find_map(background) {
            Some(list) => matrix.with_listed_background(&Self::parse_background(list)?),
            None => Ok(matrix),
        }
    }
}

/// NCBI's text, with the statistics in comments.
impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "# {}\n# expected score {:.6}", self.name, self.expected_score())?;
        if let Some(found) = self.ungapped() {
            write!(
                f,
                ", lambda {:.6}, K {:.6}, entropy {:.6} bits",
                found.lambda, found.k, found.entropy_bits
            )?;
        }
        if self
            .background
            .iter()
            .zip(usual_background(&self.alphabet))
            .any(|(own, usual)| (own - usual).abs() > 1e-9)
        {
            let entry = |(letter, share): (&String, &f64)| format!("{letter}={share:.6}");
            let list: Vec<_> = self.alphabet.symbols().iter().zip(&self.background).map(entry).collect();
            write!(f, "\n# {BACKGROUND} {}", list.join(" "))?;
        }
        let order = if self.alphabet.is_dna() { "ACGTRYSWKMBDHVN" } else { "ARNDCQEGHILKMFPSTWYVBJZX*" };
        let letters = || order.matches(|_| true);
        let width = 1 + self.scores.iter().map(|&score| Number(score).to_string().len()).max().unwrap_or(0);
        f.write_str("\n ")?;
        letters().try_for_each(|letter| write!(f, "{letter:>width$}"))?;
        for own in letters() {
            write!(f, "\n{own}")?;
            for score in letters().filter_map(|other| self.get(own, other)) {
                write!(f, "{:>width$}", Number(score).to_string())?;
            }
        }
        writeln!(f)
    }
}
