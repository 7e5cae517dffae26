//! Chain files: a matrix, an edge list or Matrix Market.
//!
//! A matrix may name its rows, its columns, both or neither, and may have a title, a footer or totals.
//! Columns are matched to rows by name, and by position only if the names are unrelated. A pair that
//! comes twice is refused in an edge list, but adds up in Matrix Market. A row within 0.01 of one is
//! normalised, and any other is an error unless the matrix holds counts.

mod edges;
mod grid;
mod names;
mod write;

use std::collections::{HashMap, HashSet};

use mendov_io::table::{Reader, Role};
use mendov_io::{Error, Format, Input, Result, excerpt};
use mendov_seq::Alphabet;

use crate::chain::normalise_rows;
use crate::{Chain, Predictor, Sparse};

/// The contents of a chain file, with every row a distribution. Counts are divided by their row's sum.
///
/// ```
/// use mendov_chain::Matrix;
///
/// let input = mendov_io::Input::from_bytes("a.csv", ";dry;wet\ndry;0,9;0,1\nwet;0,5;0,5\n")?;
/// assert_eq!(Matrix::read(input)?.into_chain()?.name(1), "wet");
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Matrix {
    file: String,
    /// Either list may be empty.
    row_names: Vec<String>,
    column_names: Vec<String>,
    /// Each row's line, where a row is on one.
    lines: Vec<u64>,
    values: Sparse,
}

impl Matrix {
    /// Tells the layout from the content.
    pub fn read(mut input: Input) -> Result<Self> {
        let needed = "a chain: a matrix as CSV or TSV, an edge list or Matrix Market";
        let matrix = if input.check_format(&[Format::MatrixMarket], needed)?.is_some() {
            edges::matrix_market(input)?
        } else {
            let mut table = Reader::open(input)?;
            match table.find_header(|row| Role::header_if(edges::is_header(row)))? {
                Some(header) => edges::edge_list(table, &header)?,
                None => grid::read(table)?,
            }
        };
        matrix.normalised()
    }

    /// From rows whose entries are in order. Either list of `[row, column]` names may be empty, and
    /// `name` stands for the file in errors.
    pub fn new(name: &str, values: Sparse, [row_names, column_names]: [Vec<String>; 2]) -> Result<Self> {
        let (height, width) = (values.height(), values.width());
        let repeats = |names: &[String]| names.iter().collect::<HashSet<_>>().len() < names.len();
        let problem =
            if !(1..=Chain::MOST_STATES).contains(&height.max(width)) || height == 0 || !values.is_in_order()
            {
                "a chain needs at least one state, and each row's entries in order".into()
            } else if ![0, height].contains(&row_names.len()) || ![0, width].contains(&column_names.len()) {
                format!("the names do not fit {height} rows and {width} columns")
            } else if repeats(&row_names) || repeats(&column_names) {
                "two states have one name; rename one".into()
            } else {
                return Self { file: name.into(), row_names, column_names, lines: Vec::new(), values }
                    .normalised();
            };
        Err(Error::new(problem).in_file(name))
    }

    fn normalised(mut self) -> Result<Self> {
        let mut values = std::mem::replace(&mut self.values, Sparse::new(0));
        if are_counts(&values) {
            if ends_in_totals(&values) {
                return Err(
                    self.row_error(values.height() - 1, "and the last column are totals; remove them")
                );
            }
            for row in 0..values.height() {
                let total: f64 = values.values_mut(row).iter().sum();
                values.values_mut(row).iter_mut().for_each(|count| *count /= total);
            }
        }
        normalise_rows(&mut values, |row, problem| self.row_error(row, &problem))?;
        Ok(Self { values, ..self })
    }

    /// The probabilities.
    pub fn values(&self) -> &Sparse {
        &self.values
    }

    /// The names of the rows and of the columns. Unnamed states count from 1.
    pub fn names(&self) -> [Vec<String>; 2] {
        let [rows, columns] = [&self.row_names, &self.column_names];
        [(rows, columns, self.values.height()), (columns, rows, self.values.width())].map(
            |(own, other, count)| {
                let given = [own, other].into_iter().find(|names| names.len() == count).cloned();
                given.unwrap_or_else(|| (1..=count).map(|state| state.to_string()).collect())
            },
        )
    }

    fn row_error(&self, row: usize, problem: &str) -> Error {
        let name = self
            .row_names
            .get(row)
            .map_or_else(|| (row + 1).to_string(), |name| format!("'{}'", excerpt(name.as_bytes())));
        self.lines
            .get(row)
            .into_iter()
            .fold(Error::new(format_args!("row {name} {problem}")).in_file(&self.file), |error, &line| {
                error.at_line(line)
            })
    }

    fn is_square(&self) -> bool {
        self.values.height() == self.values.width()
    }

    /// The chain. Rows that are contexts of a higher order become its states.
    pub fn into_chain(self) -> Result<Chain> {
        if !self.is_square() || self.row_names == ["*"] {
            return self.into_predictor()?.chain();
        }
        let names = if self.row_names.is_empty() { &self.column_names } else { &self.row_names };
        let numbers: HashMap<&str, usize> =
            names.iter().map(String::as_str).zip(0..).filter(|_| !self.lines.is_empty()).collect();
        if let Some(row) =
            (0..names.len()).find(|&row| numbers.get(&*names[row]).is_some_and(|&last| last != row))
        {
            return Err(self.row_error(row, "shares its name with a later one; rename one"));
        }
        if self.column_names.is_empty() || self.column_names == *names {
            let names = if self.row_names.is_empty() { self.column_names } else { self.row_names };
            return Ok(Chain { names, matrix: self.values });
        }
        let columns: HashMap<&str, usize> = self.column_names.iter().map(String::as_str).zip(0..).collect();
        let order = |row: usize| {
            columns
                .get(&*names[row])
                .copied()
                .ok_or_else(|| self.row_error(row, "has no column of its name; name rows and columns alike"))
        };
        Ok(Chain {
            matrix: reorder(&self.values, &(0..names.len()).map(order).collect::<Result<Vec<_>>>()?),
            names: names.clone(),
        })
    }

    /// The chain as a model of sequences over its states, or over its columns if rows are contexts.
    pub fn into_predictor(self) -> Result<Predictor> {
        let (file, (height, width)) = (self.file.clone(), (self.values.height(), self.values.width()));
        if self.is_square() && self.row_names != ["*"] {
            let chain = self.into_chain()?;
            let (alphabet, order) =
                alphabet_of((0..height).map(|state| chain.name(state).into_owned()).collect())
                    .map_err(|error| error.in_file(file))?;
            let (columns, mut matrix) = (reorder(&chain.matrix, &order), Sparse::new(width));
            order.iter().for_each(|&row| matrix.push_row(columns.row(row)));
            return Ok(Predictor { alphabet, order: 1, matrix });
        }
        let order = height.checked_ilog(width).unwrap_or(0) as usize;
        if self.column_names.is_empty() || self.row_names.is_empty() || width.pow(order as u32) != height {
            return Err(Error::new(format_args!("the matrix has {height} rows and {width} columns; it must be square, or name a row for every context")).in_file(file));
        }
        let (alphabet, letters) =
            alphabet_of(self.column_names.clone()).map_err(|error| error.in_file(file))?;
        let rows: HashMap<&str, usize> = self.row_names.iter().map(String::as_str).zip(0..).collect();
        let (columns, mut predictor) =
            (reorder(&self.values, &letters), Predictor { alphabet, order, matrix: Sparse::new(width) });
        for context in 0..height {
            let name = predictor.context_name(context);
            let row = rows.get(&*name).ok_or_else(|| {
                Error::new(format_args!("no row is named '{name}'; order {order} needs every context"))
                    .in_file(&self.file)
            })?;
            predictor.matrix.push_row(columns.row(*row));
        }
        Ok(predictor)
    }
}

impl From<Chain> for Matrix {
    fn from(Chain { names, matrix: values }: Chain) -> Self {
        Self { file: "chain".into(), row_names: Vec::new(), column_names: names, lines: Vec::new(), values }
    }
}

impl From<&Predictor> for Matrix {
    fn from(predictor: &Predictor) -> Self {
        let (names, matrix) = (predictor.alphabet.symbols().to_vec(), predictor.matrix.clone());
        let row_names = (0..matrix.height()).map(|context| predictor.context_name(context)).collect();
        Self { row_names, ..Chain { names, matrix }.into() }
    }
}

/// Whether the entries count transitions: all are whole, and some are above one. Where most rows
/// sum to 100 and others do not, they are rather percentages with a slip.
fn are_counts(matrix: &Sparse) -> bool {
    let sum = |row: usize| matrix.row(row).map(|entry| entry.1).sum::<f64>();
    let hundreds = || (0..matrix.height()).filter(|&row| sum(row) == 100.0).count();
    matrix.entries().all(|(.., count)| count.fract() == 0.0 && count > 0.0)
        && matrix.entries().any(|(.., count)| count > 1.0)
        && !(matrix.height() / 2 + 1..matrix.height()).contains(&hundreds())
}

/// Whether the last count of every row and column is the sum of the others.
fn ends_in_totals(counts: &Sparse) -> bool {
    let rows_do = |matrix: &Sparse| {
        let is_summed = |row| {
            matrix.row(row).map(|entry| entry.1).sum::<f64>() == 2.0 * matrix.get(row, matrix.width() - 1)
        };
        matrix.width() > 2 && (0..matrix.height()).all(is_summed)
    };
    rows_do(counts) && rows_do(&counts.transpose())
}

/// The matrix whose column j is column `order[j]`.
fn reorder(matrix: &Sparse, order: &[usize]) -> Sparse {
    let (columns, mut chosen) = (matrix.transpose(), Sparse::new(matrix.height()));
    order.iter().for_each(|&column| chosen.push_row(columns.row(column)));
    chosen.transpose()
}

/// DNA or protein if the names are their letters, and for each code the index of its name.
fn alphabet_of(names: Vec<String>) -> Result<(Alphabet, Vec<usize>)> {
    for alphabet in
        [Alphabet::dna(), Alphabet::protein()].into_iter().filter(|alphabet| alphabet.len() == names.len())
    {
        let place = |code: usize| names.iter().position(|name| alphabet.code(name) == Some(code as u32));
        if let Some(order) = (0..names.len()).map(place).collect() {
            return Ok((alphabet, order));
        }
    }
    Ok((Alphabet::new(&names)?, (0..names.len()).collect()))
}
