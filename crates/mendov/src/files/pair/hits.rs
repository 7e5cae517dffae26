//! The layouts in which `pair align` writes a pair.

use std::borrow::Cow;
use std::ops::Range;

use mendov_io::{Number, Pen, Power, Rows};
use mendov_pair::{Hit, Matrix, Pairing};

/// What is written of each pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A table of scores and E-values.
    Scores,
    /// The same with the place, counts, CIGAR and rows of each alignment.
    Alignments,
    /// Alignments to read.
    Text,
    /// Two aligned records a pair.
    Fasta,
}

const WIDTH: usize = 60;

/// One sequence of a pair.
#[derive(Clone, Copy)]
pub(super) struct Named<'a> {
    pub id: &'a str,
    pub letters: &'a [u8],
    /// Where the letters start in their record.
    pub offset: usize,
}

/// One row of an alignment.
struct Line<'a> {
    id: &'a str,
    row: String,
    /// Its place in the record, counted from 0 on the forward strand.
    place: Range<usize>,
    is_reversed: bool,
}

impl Line<'_> {
    /// Counted from 1, with both ends included; zeros if there are no letters.
    fn ends(&self) -> [usize; 2] {
        if self.place.is_empty() { [0, 0] } else { [self.place.start + 1, self.place.end] }
    }
}

fn complement(letter: u8, is_rna: bool) -> u8 {
    let others = if is_rna { b"UGCAAYRMKVBHD" } else { b"TGCAAYRMKVBHD" };
    let place = b"ACGTURYKMBVDH".iter().position(|own| own.eq_ignore_ascii_case(&letter));
    place.map_or(letter, |place| others[place] | letter & 0x20)
}

fn lines<'a>(pairing: &Pairing, is_reversed: bool, query: Named<'a>, target: Named<'a>) -> [Line<'a>; 2] {
    let (mut letters, mut place) = (Cow::from(query.letters), pairing.query.clone());
    if is_reversed {
        let has = |cases: &[u8; 2]| cases.iter().any(|letter| query.letters.contains(letter));
        let is_rna = !has(b"Tt") && has(b"Uu");
        letters = query.letters.iter().rev().map(|&letter| complement(letter, is_rna)).collect();
        place = letters.len() - place.end..letters.len() - place.start;
    }
    let [own, other] = pairing.rows(&letters, target.letters);
    let line = |named: Named<'a>, row, place: Range<usize>, is_reversed| Line {
        id: named.id,
        row,
        place: named.offset + place.start..named.offset + place.end,
        is_reversed,
    };
    [line(query, own, place, is_reversed), line(target, other, pairing.target.clone(), false)]
}

/// At least six significant digits of a number that is no smaller than `f64` allows.
fn number(pen: &mut Pen<'_>, x: f64) {
    match x.abs() {
        size if size.is_nan() => pen.bytes(b"nan"),
        1e9.. => pen.bytes(format!("{x:.5e}").as_bytes()),
        1.0.. => pen.decimal((x * 1e5).round() as i64, 5),
        size => {
            pen.bytes(if x < 0.0 { b"-" } else { b"" });
            pen.probability(size);
        }
    }
}

fn e_value(pen: &mut Pen<'_>, ln_e_value: f64) {
    match ln_e_value.exp() {
        ..f64::MIN_POSITIVE => pen.bytes(Power(ln_e_value).to_string().as_bytes()),
        value => number(pen, value),
    }
}

pub(super) struct Scribe<'a> {
    pub format: Format,
    /// Whether both strands were tried.
    pub strands: bool,
    pub matrix: &'a Matrix,
    /// An output that takes columns gets every bit.
    pub is_exact: bool,
}

impl Scribe<'_> {
    pub fn header(&self) -> String {
        let more = match self.format {
            Format::Scores => "",
            Format::Alignments => {
                " query_start query_end target_start target_end length identities gaps cigar query_row target_row"
            }
            Format::Text | Format::Fasta => return String::new(),
        };
        let strand = if self.strands { " strand" } else { "" };
        format!("query target score score_bits e_value{strand}{more}\n").replace(' ', "\t")
    }

    pub fn write(&self, rows: &mut Rows, hit: &Hit, query: Named<'_>, target: Named<'_>) {
        let aligned =
            hit.pairing.as_ref().map(|pairing| (pairing, lines(pairing, hit.is_reversed, query, target)));
        match (self.format, aligned) {
            (Format::Text, Some((pairing, lines))) => self.text(rows, hit, pairing, &lines),
            (Format::Fasta, Some((_, lines))) => {
                for line in lines {
                    let ([start, end], strand) =
                        (line.ends(), if line.is_reversed { " reversed" } else { "" });
                    writeln!(rows, ">{} {start}-{end}{strand}\n{}", line.id, line.row);
                }
            }
            (_, aligned) => {
                self.scores(rows, hit, [query.id, target.id], ["\t"; 4]);
                rows.append(2, |pen| {
                    pen.bytes(if self.strands { [b"\t+", b"\t-"][usize::from(hit.is_reversed)] } else { b"" })
                });
                if let Some((pairing, lines)) = aligned {
                    let counts = [pairing.columns(), pairing.identities(), pairing.gaps()];
                    lines
                        .iter()
                        .flat_map(Line::ends)
                        .chain(counts)
                        .for_each(|number| write!(rows, "\t{number}"));
                    let [own, other] =
                        lines.each_ref().map(|line| if line.row.is_empty() { "." } else { &line.row });
                    write!(rows, "\t{}\t{own}\t{other}", pairing.cigar());
                }
                rows.append(1, |pen| pen.byte(b'\n'));
            }
        }
    }

    /// The first five columns, with these texts between them.
    #[inline(always)]
    fn scores(&self, rows: &mut Rows, hit: &Hit, ids: [&str; 2], between: [&str; 4]) {
        rows.append(ids[0].len() + ids[1].len() + 128, |pen| {
            [ids[0], between[0], ids[1], between[1]].into_iter().for_each(|text| pen.short(text.as_bytes()));
            if self.is_exact {
                pen.exact(hit.score);
                return [hit.score_bits, hit.ln_e_value.exp()].into_iter().for_each(|value| {
                    pen.byte(b'\t');
                    pen.exact(value);
                });
            }
            pen.decimal((hit.score * 1e3).round() as i64, 3);
            pen.short(between[2].as_bytes());
            number(pen, hit.score_bits);
            pen.short(between[3].as_bytes());
            e_value(pen, hit.ln_e_value);
        });
    }

    fn text(&self, rows: &mut Rows, hit: &Hit, pairing: &Pairing, lines: &[Line<'_>; 2]) {
        let strand = if hit.is_reversed { " reversed and " } else { " and " };
        self.scores(rows, hit, [lines[0].id, lines[1].id], [strand, ": score ", ", ", " bits, E-value "]);
        let share =
            Number((1000.0 * pairing.identities() as f64 / pairing.columns().max(1) as f64).round() / 10.0);
        writeln!(
            rows,
            "\nlength {}, identities {} ({share}%), gaps {}\n",
            pairing.columns(),
            pairing.identities(),
            pairing.gaps()
        );
        let names = lines[0].id.chars().count().max(lines[1].id.chars().count()).min(1000);
        let (digits, mut used) = (lines[0].place.end.max(lines[1].place.end).to_string().len(), [0, 0]);
        let alphabet = self.matrix.alphabet();
        let plain = |letter: &str| alphabet.code(letter).filter(|&code| (code as usize) < alphabet.len());
        for start in (0..pairing.columns()).step_by(WIDTH) {
            let parts = lines.each_ref().map(|line| &line.row[start..line.row.len().min(start + WIDTH)]);
            let mark = |column: usize| match parts.map(|part| &part[column..=column]) {
                [a, b] if plain(a).is_some() && plain(a) == plain(b) => '|',
                [a, b] if self.matrix.get(a, b).is_some_and(|score| score > 0.0) => '+',
                _ => ' ',
            };
            for (side, (line, part)) in lines.iter().zip(parts).enumerate() {
                let before = used[side];
                used[side] += part.bytes().filter(|&letter| letter != b'-').count();
                let position = |count: usize| {
                    if line.is_reversed { line.place.end + 1 - count } else { line.place.start + count }
                };
                let (first, last) = (position(used[side].min(before + 1)), position(used[side]));
                writeln!(rows, "{:names$} {first:digits$} {part} {last}", line.id);
                let marks: String = (0..part.len() * (1 - side)).map(mark).collect();
                writeln!(rows, "{}", format!("{:names$} {:digits$} {marks}", "", "").trim_end());
            }
        }
    }
}
