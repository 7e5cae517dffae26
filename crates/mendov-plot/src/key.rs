//! The key below a figure.

use crate::colours::{Class, Colour};
use crate::sheet::{LINE, MARGIN, Sheet, Stroke};
use crate::text::SMALL;

const SYMBOL: f64 = 16.0;
const SPACE: f64 = 5.0;
const BETWEEN: f64 = 16.0;

/// What stands before a name.
#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    Class(Class),
    Box(Colour),
    Line(Stroke),
    Dot(Colour),
    Cross(Colour),
}

impl Sheet {
    /// Adds a key to the first classes, which have these names.
    pub fn key_to_classes(&mut self, names: &[impl AsRef<str>]) {
        let entry = |index: usize| (Symbol::Class(Class(index)), names[index].as_ref());
        self.key(&(0..names.len()).map(entry).collect::<Vec<_>>());
    }

    /// Adds a key at the bottom: one centred line if it fits, and otherwise a table.
    pub fn key(&mut self, entries: &[(Symbol, &str)]) {
        let room = self.width - 2.0 * MARGIN + BETWEEN;
        let names: Vec<_> =
            entries.iter().map(|(_, name)| SMALL.shortened(name, room - SYMBOL - SPACE - BETWEEN)).collect();
        let mut widths: Vec<_> =
            names.iter().map(|name| SYMBOL + SPACE + SMALL.width(name) + BETWEEN).collect();
        if widths.iter().sum::<f64>() > room {
            let widest = widths.iter().copied().fold(0.0, f64::max);
            widths = vec![widest; ((room / widest) as usize).max(1)];
        }
        let left = (self.width + BETWEEN - widths.iter().sum::<f64>()) / 2.0;
        let across = widths.len().max(1);
        for (entries, names) in entries.chunks(across).zip(names.chunks(across)) {
            let (mut x, y) = (left, self.grow(LINE) + LINE / 2.0);
            for (((symbol, _), name), width) in entries.iter().zip(names).zip(&widths) {
                self.symbol(*symbol, x, y);
                self.text([x + SYMBOL + SPACE, y], name, SMALL.starts());
                x += width;
            }
        }
        self.grow(MARGIN / 2.0);
    }

    fn symbol(&mut self, symbol: Symbol, left: f64, y: f64) {
        let (bounds, centre) = ([left, y - 5.5, SYMBOL, 11.0], [left + SYMBOL - 4.0, y]);
        match symbol {
            Symbol::Class(class) => {
                class.pattern().into_iter().for_each(|pattern| self.add(pattern));
                self.rectangle(bounds, class);
            }
            Symbol::Box(colour) => self.rectangle(bounds, colour),
            Symbol::Line(stroke) => self.line([[left, y], [left + SYMBOL, y]], stroke),
            Symbol::Dot(colour) => self.disc(centre, 3.0, colour),
            Symbol::Cross(colour) => self.cross(centre, 3.0, colour),
        }
    }
}
