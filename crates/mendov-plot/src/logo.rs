//! Sequence logos (Schneider and Stephens 1990).

use crate::axes::{Axis, NUMBERS, Numbers};
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{LINE, MARGIN, Sheet};
use crate::text::{LABEL, TINY, number};
use crate::{Picture, glyphs};

/// The usual width of a column, and the least.
const COLUMN: f64 = 22.0;
const NARROWEST: f64 = 10.0;
pub(crate) const HEIGHT: f64 = 80.0;
pub(crate) const LEFT: f64 = 44.0;
/// A longer logo goes on in another row.
const COLUMNS_A_ROW: usize = 50;

/// Stacks of letters.
///
/// ```
/// let logo = mendov_plot::Logo {
///     title: "<one>".into(),
///     letters: "ACGT".into(),
///     first: 1,
///     columns: vec![vec![2.0, 0.0, 0.0, 0.0], vec![0.0, 0.5, 0.5, 0.0]],
/// };
/// let svg = mendov_plot::Logo::draw(&[logo]).svg(None);
/// assert!(svg.matches("Z\" fill").count() == 3 && svg.contains("&lt;one&gt;"));
/// ```
#[derive(Clone, Debug)]
pub struct Logo {
    /// Above the logo; it may be empty.
    pub title: String,
    /// The alphabet, in upper case. More than four letters are taken for amino acids.
    pub letters: String,
    /// The number of the first column.
    pub first: isize,
    /// The height of each letter in each column, in bits. An empty column is left blank.
    pub columns: Vec<Vec<f64>>,
}

impl Logo {
    /// The most rows in one picture.
    pub const MOST_ROWS: usize = 200;

    /// The rows of up to 50 columns that it takes.
    pub fn rows(&self) -> usize {
        self.columns.len().div_ceil(COLUMNS_A_ROW)
    }

    /// Draws logos one below another, with their columns in line.
    pub fn draw(logos: &[Self]) -> Picture {
        Picture::of(Stack(logos.to_vec()))
    }

    /// Adds the title, and then the rows. Returns the top of the first.
    pub(crate) fn add_to(&self, sheet: &mut Sheet, grid: Grid) -> f64 {
        for line in LABEL.wrapped(&self.title, sheet.width - LEFT - MARGIN) {
            let top = sheet.grow(LINE);
            sheet.text([LEFT, top + LINE / 2.0 - 2.0], &line, LABEL.starts());
        }
        let first_top = sheet.height + 4.0;
        for (row, columns) in self.columns.chunks(grid.across).enumerate() {
            let (first, top) =
                (self.first + (row * grid.across) as isize, sheet.grow(grid.height + NUMBERS + MARGIN) + 4.0);
            self.draw_stacks(sheet, columns, grid, top);
            draw_numbers(sheet, columns, grid.column, first, top + grid.height + 9.0);
        }
        first_top
    }

    fn draw_stacks(&self, sheet: &mut Sheet, columns: &[Vec<f64>], grid: Grid, top: f64) {
        let (most_bits, is_protein) = ((self.letters.len() as f64).log2(), self.letters.len() > 4);
        sheet.axis_up(&Axis::new("bits", 0.0..most_bits, Numbers::Whole), [LEFT - 3.0, top], grid.height);
        for (index, bits) in columns.iter().enumerate() {
            let (x, mut y) = (LEFT + grid.column * index as f64, top + grid.height);
            let heights = bits.iter().map(|bits| grid.height * bits / most_bits);
            let mut stack: Vec<(char, f64)> = self.letters.chars().zip(heights).collect();
            stack.sort_by(|a, b| a.1.total_cmp(&b.1));
            for (letter, height) in stack {
                y -= height;
                if height >= 0.15 {
                    let outline = glyphs::path(letter, [x + 0.6, y, grid.column - 1.2, height]);
                    sheet.fill(&outline, glyphs::colour(letter, is_protein));
                }
            }
        }
    }
}

/// Numbers every column, or else every fifth or tenth.
fn draw_numbers(sheet: &mut Sheet, columns: &[Vec<f64>], column: f64, first: isize, y: f64) {
    let label = |position: isize| number(position as f64, false);
    let widest = TINY.widest([label(first), label(first + columns.len() as isize - 1)]);
    let step = [1, 5].into_iter().find(|&step| step as f64 * column >= widest + 4.0).unwrap_or(10);
    for (index, position) in (first..).enumerate().take(columns.len()) {
        if !columns[index].is_empty() && position % step == 0 {
            sheet.text([LEFT + column * (index as f64 + 0.5), y], &label(position), TINY);
        }
    }
}

/// The columns that some logos share.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    /// The columns in a row.
    across: usize,
    column: f64,
    height: f64,
}

impl Grid {
    /// For logos of up to `longest` columns, which end before `right`.
    pub fn new(longest: usize, right: f64, stretch: f64) -> Self {
        let most = (((right - LEFT) / NARROWEST) as usize).clamp(10, COLUMNS_A_ROW);
        let across = if longest <= most { longest.max(1) } else { most / 10 * 10 };
        Self { across, column: ((right - LEFT) / across as f64).min(2.0 * COLUMN), height: HEIGHT * stretch }
    }

    /// Where logos of up to `longest` columns would end if there were room.
    pub fn usual_right(longest: usize) -> f64 {
        LEFT + COLUMN * longest as f64
    }
}

struct Stack(Vec<Logo>);

impl Figure for Stack {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let longest = self.0.iter().map(|logo| logo.columns.len()).max().unwrap_or(0);
        let letters = Grid::usual_right(longest).min(PAGE - MARGIN);
        let titles = LEFT + LABEL.widest(self.0.iter().map(|logo| &logo.title)) + 1.0;
        let mut sheet = Sheet::new(frame.width.unwrap_or((letters.max(titles) + MARGIN).min(PAGE)));
        let grid = Grid::new(longest, frame.width.map_or(letters, |width| width - MARGIN), frame.stretch);
        for logo in &self.0 {
            logo.add_to(&mut sheet, grid);
        }
        let middle = LEFT + grid.column * grid.across as f64 / 2.0;
        let top = sheet.grow(LINE);
        sheet.text([middle, top], "position", LABEL);
        sheet
    }
}
