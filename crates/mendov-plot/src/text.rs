//! The look of text, and making it fit.

use std::sync::LazyLock;

use ttf_parser::Face;

use crate::colours::{Colour, INK};

/// The font of PDF and PNG, and then others that are no wider, for viewers of SVG.
pub(crate) const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

static FONT: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the font is sound"));

pub(crate) const TITLE: Style = Style { size: 13.0, ..LABEL };
pub(crate) const LABEL: Style =
    Style { size: 12.0, anchor: "middle", angle: 0.0, colour: INK, is_italic: false };
pub(crate) const SMALL: Style = Style { size: 11.0, ..LABEL };
/// For numbers in cells and on arrows.
pub(crate) const TINY: Style = Style { size: 10.0, ..LABEL };

/// How a line of text is set. It is centred on its place unless it `starts` or `ends` there.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub size: f64,
    pub anchor: &'static str,
    /// In degrees, anticlockwise.
    pub angle: f64,
    pub colour: Colour,
    pub is_italic: bool,
}

impl Style {
    pub fn starts(self) -> Self {
        Self { anchor: "start", ..self }
    }

    pub fn ends(self) -> Self {
        Self { anchor: "end", ..self }
    }

    pub fn turned(self, angle: f64) -> Self {
        Self { angle, ..self }
    }

    pub fn on(self, background: Colour) -> Self {
        Self { colour: background.ink(), ..self }
    }

    fn advance(self, letter: char) -> f64 {
        let units = FONT.glyph_index(letter).and_then(|glyph| FONT.glyph_hor_advance(glyph));
        self.size * units.map_or(1.0, |units| f64::from(units) / f64::from(FONT.units_per_em()))
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|letter| self.advance(letter)).sum()
    }

    pub fn widest<S: AsRef<str>>(self, texts: impl IntoIterator<Item = S>) -> f64 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f64::max)
    }

    /// A text that is too wide loses its middle, since names often differ only at their ends.
    pub fn shortened(self, text: &str, width: f64) -> String {
        if self.width(text) <= width + 0.01 {
            return text.into();
        }
        let half = |letters: &mut dyn Iterator<Item = char>| -> Vec<char> {
            let mut room = (width - self.advance('…')) / 2.0;
            let fits = |&letter: &char| {
                room -= self.advance(letter);
                room >= 0.0
            };
            letters.take_while(fits).collect()
        };
        let (head, tail) = (half(&mut text.chars()), half(&mut text.chars().rev()));
        head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
    }

    /// Up to three lines, broken between words, but not within an equation.
    pub fn wrapped(self, text: &str, width: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.replace(" = ", "\u{a0}=\u{a0}").split_ascii_whitespace() {
            let word = &word.replace('\u{a0}', " ")[..];
            let is_full = lines.len() == 3;
            match lines.last_mut() {
                Some(line) if is_full || self.width(line) + self.advance(' ') + self.width(word) <= width => {
                    line.extend([" ", word]);
                }
                _ => lines.push(word.into()),
            }
        }
        lines.iter().map(|line| self.shortened(line, width)).collect()
    }
}

pub(crate) fn is_in_font(letter: char) -> bool {
    letter.is_ascii() || FONT.glyph_index(letter).is_some()
}

/// Users' text as text in SVG or HTML.
pub(crate) fn escaped(text: &str) -> String {
    let shown = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A number without the noise in its last digits, with a true minus sign, and with commas if `is_grouped`.
pub(crate) fn number(value: f64, is_grouped: bool) -> String {
    let size: f64 = format!("{:.11e}", value.abs()).parse().unwrap_or(value);
    let mut digits =
        if size == 0.0 || (1e-4..1e12).contains(&size) { size.to_string() } else { format!("{size:e}") };
    if is_grouped {
        let whole = digits.find(['.', 'e']).unwrap_or(digits.len());
        (1..whole).rev().skip(2).step_by(3).for_each(|place| digits.insert(place, ','));
    }
    format!("{}{digits}", if value < 0.0 { "-" } else { "" }).replace('-', "−")
}

/// A span as browsers write it, counted from 1 with both ends included.
pub(crate) fn region(record: &str, span: &std::ops::Range<usize>) -> String {
    format!("{record}:{}-{}", number(span.start as f64 + 1.0, true), number(span.end as f64, true))
}
