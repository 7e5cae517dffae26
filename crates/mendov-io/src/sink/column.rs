//! Results as columns in memory.

use std::hash::BuildHasher;

use super::{Cell, Text};

/// Named columns of one length.
pub type Table = Vec<(String, Column)>;

/// The cells of one column.
#[derive(Clone, Debug)]
pub enum Column {
    /// Whole numbers. They become reals when one is missing.
    Integers(Vec<i64>),
    /// Any numbers.
    Reals(Vec<f64>),
    /// Names and other text.
    Texts(Texts),
    /// A list of numbers in each row.
    Lists(Vec<Vec<f64>>),
}

/// Texts, of which those that keep coming are stored once.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    /// The texts. One may be here more than once.
    pub stored: Vec<Text>,
    /// For each row, the index of its text.
    pub places: Vec<u32>,
    /// By the hash of a text, where it was last stored.
    recent: Vec<u32>,
}

impl Texts {
    const RECENT: usize = 512;

    #[inline]
    fn push(&mut self, text: &str) {
        let last = self.places.last().copied().filter(|&place| self.stored[place as usize] == text);
        let place = last.unwrap_or_else(|| self.store(text));
        self.places.push(place);
    }

    fn store(&mut self, text: &str) -> u32 {
        self.recent.resize(Self::RECENT, 0);
        let hash = foldhash::fast::FixedState::default().hash_one(text);
        let place = &mut self.recent[hash as usize % Self::RECENT];
        if self.stored.get(*place as usize).is_none_or(|stored| stored != text) {
            *place = self.stored.len() as u32;
            self.stored.push(text.into());
        }
        *place
    }
}

impl Column {
    /// The cell in a row, or None below the last.
    pub fn get(&self, row: usize) -> Option<Cell<'_>> {
        Some(match self {
            Self::Integers(values) => Cell::Integer(*values.get(row)?),
            Self::Reals(values) => Cell::Real(*values.get(row)?),
            Self::Texts(texts) => Cell::Text(&texts.stored[*texts.places.get(row)? as usize]),
            Self::Lists(lists) => Cell::List(lists.get(row)?),
        })
    }

    /// Adds a cell of the column's own type.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell<'_>) {
        match (&mut *self, cell) {
            (Self::Integers(values), Cell::Integer(value)) => values.push(value),
            (Self::Texts(texts), Cell::Text(text)) => texts.push(text),
            (Self::Texts(texts), Cell::Flag(flag)) => texts.push(if flag { "yes" } else { "no" }),
            (Self::Texts(texts), Cell::Missing) => texts.push("."),
            (Self::Lists(lists), Cell::List(values)) => lists.push(values.to_vec()),
            (_, Cell::Real(value) | Cell::Rounded(value) | Cell::Decimal(value, _)) => {
                self.reals().push(value)
            }
            (_, Cell::Exp(power)) => self.reals().push(power.exp()),
            (_, Cell::Integer(value)) => self.reals().push(value as f64),
            (_, Cell::Missing) => self.reals().push(f64::NAN),
            _ => unreachable!("a field gives the cells of its own column"),
        }
    }

    #[inline]
    fn reals(&mut self) -> &mut Vec<f64> {
        if let Self::Integers(values) = self {
            *self = Self::Reals(values.iter().map(|&value| value as f64).collect());
        }
        let Self::Reals(values) = self else { unreachable!("a field gives the cells of its own column") };
        values
    }

    pub(super) fn append(&mut self, mut more: Self) {
        match (&mut *self, &mut more) {
            (Self::Integers(values), Self::Integers(more)) => values.append(more),
            (Self::Lists(lists), Self::Lists(more)) => lists.append(more),
            (Self::Texts(texts), Self::Texts(more)) => {
                let offset = texts.stored.len() as u32;
                texts.places.extend(more.places.iter().map(|place| place + offset));
                texts.stored.append(&mut more.stored);
            }
            _ => self.reals().append(more.reals()),
        }
    }
}
