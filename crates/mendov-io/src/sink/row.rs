//! Typed rows, and their cells.

use super::Column;

/// The text in a row. Short names take no allocation.
pub type Text = compact_str::CompactString;

/// A row of a result. It is derived: each field is a column of the same name, unless it has one of these.
///
/// | `#[row(…)]` | Meaning |
/// |---|---|
/// | `skip` | It is no column |
/// | `name = "ref"` | The column's name |
/// | `with = Cell::Rounded` | A function that makes its [`Cell`] |
/// | `spread` | A list of numbers that fills several columns, named by [`Sink::rename`](super::Sink::rename) |
pub trait Row: Clone + Send + Sync + 'static {
    /// Each field's name, and an empty column of its type.
    fn columns() -> Vec<(&'static str, Column)>;

    /// Gives the cells in order. A value may stand for several rows, and then gives them all.
    fn cells(&self, cells: &mut impl Cells);
}

/// Takes the cells of rows.
pub trait Cells {
    /// Takes the next cell, of the field with this index in [`Row::columns`].
    fn put(&mut self, field: usize, cell: Cell<'_>);
}

impl<F: FnMut(usize, Cell<'_>)> Cells for F {
    fn put(&mut self, field: usize, cell: Cell<'_>) {
        self(field, cell);
    }
}

/// One value of a row. Text may round a number; a column in memory keeps every bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// Any text.
    Text(&'a str),
    /// A whole number.
    Integer(i64),
    /// A number, with as many digits as it takes to read it back.
    Real(f64),
    /// A number, with six significant digits or five decimal places.
    Rounded(f64),
    /// A number, with this many decimal places. It has at most 16 digits.
    Decimal(f64, u32),
    /// `e` to this power, with 13 digits. As text it may lie far below the range of `f64`.
    Exp(f64),
    /// Numbers with commas between them.
    List(&'a [f64]),
    /// `yes` or `no`.
    Flag(bool),
    /// No value: `.` as text, and NaN among numbers.
    Missing,
}

/// A type that a field of a [`Row`] may have.
pub trait ToCell {
    /// An empty column for such cells.
    fn column() -> Column;

    /// The value as a cell.
    fn to_cell(&self) -> Cell<'_>;
}

macro_rules! cells {
    ($column:ident: $($type:ty),+ => |$value:ident| $cell:expr) => {
        $(impl ToCell for $type {
            fn column() -> Column {
                Column::$column(Default::default())
            }

            #[inline]
            fn to_cell(&self) -> Cell<'_> {
                let $value = self;
                $cell
            }
        })+
    };
}

cells!(Texts: Text, String, &'static str => |text| Cell::Text(text));
cells!(Texts: bool => |flag| Cell::Flag(*flag));
cells!(Integers: usize, u64 => |count| Cell::Integer(*count as i64));
cells!(Integers: u8, u32, i32 => |count| Cell::Integer(i64::from(*count)));
cells!(Integers: i64 => |number| Cell::Integer(*number));
cells!(Reals: f64 => |number| Cell::Real(*number));
cells!(Lists: Vec<f64> => |numbers| Cell::List(numbers));

impl<T: ToCell> ToCell for Option<T> {
    fn column() -> Column {
        T::column()
    }

    #[inline]
    fn to_cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Missing, T::to_cell)
    }
}
