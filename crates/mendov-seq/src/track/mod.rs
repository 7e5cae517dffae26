//! A value a base, as bedGraph or bigWig, with equal neighbours merged.
//!
//! Threads turn values into [`Piece`]s with an [`Encoder`]; one [`Writer`] joins them in order.

mod bigwig;

use std::path::Path;

use mendov_io::{Field, Output, Result, Rows, format_extension};

use bigwig::BigWig;

/// Bases `start..end` share `level / 10^places`.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: usize,
    end: usize,
    level: i64,
}

/// Rounds and formats values for one [`Writer`].
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    places: u32,
    binary: bool,
}

/// Consecutive values of one record. The outer runs stay open, to merge with their neighbours.
#[derive(Debug, Default)]
pub struct Piece {
    first: Option<Run>,
    middle: Rows,
    last: Option<Run>,
}

impl Encoder {
    /// Encodes the values of the bases from `start` on.
    pub fn encode(self, id: &str, start: usize, values: &[f64]) -> Piece {
        let (id, scale) = (Field::new(id), 10f64.powi(self.places as i32));
        let level = |value: f64| (value * scale + 0.5f64.copysign(value)) as i64;
        let mut piece = Piece::default();
        let mut done = 0;
        while let Some(&value) = values.get(done) {
            let current = level(value);
            // Two comparisons show that most values round alike, with no conversion.
            let (low, high) = ((current as f64 - 0.499) / scale, (current as f64 + 0.499) / scale);
            let same = |&&value: &&f64| (low < value && value < high) || level(value) == current;
            let count = 1 + values[done + 1..].iter().take_while(same).count();
            let run = Run { start: start + done, end: start + done + count, level: current };
            done += count;
            if piece.first.is_none() {
                piece.first = Some(run);
            } else if done == values.len() {
                piece.last = Some(run);
            } else {
                self.push(&id, run, &mut piece.middle);
            }
        }
        piece
    }

    /// A range of bases with the value zero.
    pub fn zeros(self, range: std::ops::Range<usize>) -> Piece {
        let run = Run { start: range.start, end: range.end, level: 0 };
        Piece { first: (!range.is_empty()).then_some(run), ..Piece::default() }
    }

    #[inline(always)]
    fn push(self, id: &Field<'_>, run: Run, rows: &mut Rows) {
        if self.binary {
            return bigwig::push(run.start, run.end, run.level as f64 / 10f64.powi(self.places as i32), rows);
        }
        rows.field(id);
        for position in [run.start, run.end] {
            rows.byte(b'\t');
            rows.integer(position as u64);
        }
        rows.byte(b'\t');
        rows.decimal(run.level, self.places);
        rows.byte(b'\n');
    }
}

/// Writes bigWig to a name ending in `.bw` or `.bigWig`, and bedGraph to any other.
///
/// ```
/// let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("a.bedGraph");
/// let mut track = mendov_seq::track::Writer::create(&path, 2)?;
/// track.start_record("x", 3)?;
/// track.write(track.encoder().encode("x", 0, &[0.501, 0.499, 1.0]))?;
/// track.finish()?.commit()?;
/// assert_eq!(std::fs::read_to_string(path).unwrap(), "x\t0\t2\t0.5\nx\t2\t3\t1\n");
/// # Ok::<(), mendov_io::Error>(())
/// ```
pub struct Writer {
    output: Output,
    encoder: Encoder,
    bigwig: Option<BigWig>,
    id: String,
    open: Option<Run>,
    rows: Rows,
}

impl Writer {
    /// Starts a track whose values are rounded to `places` decimals, at most
    /// [`Rows::MOST_PLACES`]. Values times `10^places` must fit an `i64`.
    pub fn create(path: &Path, places: u32) -> Result<Self> {
        assert!(places <= Rows::MOST_PLACES);
        let output = Output::create(path)?;
        let binary = is_bigwig(path);
        let bigwig = binary.then(|| BigWig::new(&output)).transpose()?;
        Ok(Self {
            output,
            encoder: Encoder { places, binary },
            bigwig,
            id: String::new(),
            open: None,
            rows: Rows::default(),
        })
    }

    /// The encoder whose pieces this writer takes.
    pub fn encoder(&self) -> Encoder {
        self.encoder
    }

    /// Says that the pieces to come belong to a record of this id and whole length.
    pub fn start_record(&mut self, id: &str, length: usize) -> Result<()> {
        self.close_run()?;
        id.clone_into(&mut self.id);
        self.bigwig
            .as_mut()
            .map_or(Ok(()), |file| file.start_record(id, length))
            .map_err(|e| e.in_file(self.output.name()))
    }

    /// Adds the next piece of the record.
    pub fn write(&mut self, piece: Piece) -> Result<()> {
        let Some(mut first) = piece.first else { return Ok(()) };
        match self.open {
            Some(open) if open.end == first.start && open.level == first.level => first.start = open.start,
            _ => self.close_run()?,
        }
        self.open = Some(first);
        if piece.last.is_some() {
            self.close_run()?;
            Self::emit(&mut self.bigwig, &mut self.output, &piece.middle)?;
            self.open = piece.last;
        }
        Ok(())
    }

    /// Completes the file, which the caller then commits.
    pub fn finish(mut self) -> Result<Output> {
        self.close_run()?;
        if let Some(file) = self.bigwig {
            file.finish(&self.output)?;
        }
        Ok(self.output)
    }

    fn close_run(&mut self) -> Result<()> {
        let Some(run) = self.open.take() else { return Ok(()) };
        self.rows.clear();
        self.encoder.push(&Field::new(&self.id), run, &mut self.rows);
        Self::emit(&mut self.bigwig, &mut self.output, &self.rows)
    }

    fn emit(bigwig: &mut Option<BigWig>, output: &mut Output, rows: &Rows) -> Result<()> {
        match bigwig {
            Some(file) => file.spool(rows.as_bytes()),
            None => output.write(rows.as_bytes()),
        }
    }
}

/// Whether a file name asks for bigWig.
pub fn is_bigwig(path: &Path) -> bool {
    matches!(format_extension(path).as_str(), "bw" | "bigwig")
}
