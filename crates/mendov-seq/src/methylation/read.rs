//! From the rows of one file to sites: telling the format, checking the order, and adding the strands.

use std::collections::HashSet;

use mendov_io::table::{Reader, Role, Row, is_total};
use mendov_io::{Error, Input, Result, excerpt};

use super::formats::{Cells, Cytosine, Format, is_number, is_strand};
use super::{Methylome, Site, words};
use crate::Strand;

const NEEDED: &str = "methylation counts: bedMethyl, Bismark's coverage or cytosine report, \
                      MethylDackel's bedGraph, dnmtools' counts, or a table headed chrom, start, methylated and reads";

const HOW_TO_SORT: &str = "sort the file, as with `sort -k1,1 -k2,2n`";

/// Among all cytosines, over 70% lie within this many bases of the one before. Among CpG under 30% do,
/// even in islands.
const CLOSE: u32 = 4;
const MOST_CLOSE_SHARE: f64 = 0.6;
/// With few reads it is only about 45%, since each read shows one strand. But then nearly none is methylated.
const MOST_CLOSE_SHARE_IF_UNMETHYLATED: f64 = 0.35;
const UNMETHYLATED: f64 = 0.15;
const FEWEST_TO_JUDGE: usize = 1000;

/// If so many first rows all have exactly 100 reads, those are percentages.
const ROWS_OF_PERCENTAGES: usize = 100;

/// Adds the sites of a file to `methylome`.
pub(super) fn read(mut input: Input, methylome: &mut Methylome) -> Result<()> {
    input.check_format(&[mendov_io::Format::Bed], NEEDED)?;
    let mut file = CountFile::new(methylome);
    if is_plain(input.peek()?) {
        words::read(input, |cells| file.add_line(cells))?;
    } else {
        read_table(input, &mut file)?;
    }
    file.finish()
}

/// Whether the file starts as programs write it, with nothing but white space between its cells.
fn is_plain(head: &[u8]) -> bool {
    let (mut has_rows, mut has_format) = (false, false);
    let looked = words::split(head, &mut |cells| {
        if !is_remark(cells) {
            has_rows = true;
            has_format |= Format::of_row(cells).is_some() && !cells[0].starts_with(b"\"");
        }
        Ok(())
    });
    looked.is_ok() && (has_format || (!has_rows && head.starts_with(b"#") && head.contains(&b'\n')))
}

/// Reads a table in any other form, such as CSV or columns from memory.
fn read_table(input: Input, file: &mut CountFile<'_>) -> Result<()> {
    fn cells_of(row: &Row) -> Vec<&[u8]> {
        row.cells().map(str::as_bytes).collect()
    }
    let mut table = Reader::open(input)?;
    let role = |row: &Row| match cells_of(row) {
        cells if Format::of_header(&cells).is_some() => Role::Header,
        cells => Role::data_if(looks_like_data(&cells)),
    };
    let header = table.find_header(role)?.unwrap_or_default();
    for title in &header.titles {
        file.add_line(&cells_of(title)).map_err(|error| title.locate(error))?;
    }
    let first = usize::from(header.names.first().is_some_and(String::is_empty));
    file.add_line(&header.names[first..].iter().map(String::as_bytes).collect::<Vec<_>>())?;
    while let Some(row) = table.next_row()? {
        if !is_total(row.cell(0)) {
            file.add_line(&cells_of(row)[first..]).map_err(|error| row.locate(error))?;
        }
    }
    Ok(())
}

#[inline]
fn is_remark(cells: Cells<'_>) -> bool {
    cells.first().is_none_or(|&first| {
        first.starts_with(b"#") || first.starts_with(b"track ") || matches!(first, b"track" | b"browser")
    })
}

/// Tells a first row, even a damaged one, from a title, which would be skipped.
fn looks_like_data(cells: Cells<'_>) -> bool {
    let numbers = cells.iter().skip(1).filter(|cell| is_number(cell)).count();
    let is_mostly_numbers = numbers >= 2 && 3 * numbers > cells.len();
    let has_strand = numbers >= 1 && cells.len() >= 6 && is_strand(cells[2]);
    Format::of_row(cells).is_some() || (!is_remark(cells) && (is_mostly_numbers || has_strand))
}

/// What is known of a file so far.
struct CountFile<'a> {
    methylome: &'a mut Methylome,
    /// With the number of cells in a row.
    format: Option<(Format, usize)>,
    has_track_line: bool,
    /// The current chromosome, and those before it.
    chrom: Vec<u8>,
    finished: HashSet<Vec<u8>>,
    /// The chromosome's sites: `pooled` from earlier files, and then those of this one.
    sites: Vec<Site>,
    pooled: usize,
    /// The position of the last row, and the strands of the rows there.
    position: u32,
    strands: Vec<Option<Strand>>,
    /// The rows so far, as long as each has had 100 reads.
    rows_of_100: Option<usize>,
    site_count: usize,
    /// The sites of unknown context that are [`CLOSE`] to the one before.
    close_count: usize,
    /// The sites with any methylated read.
    methylated_count: usize,
}

impl<'a> CountFile<'a> {
    fn new(methylome: &'a mut Methylome) -> Self {
        Self {
            methylome,
            format: None,
            has_track_line: false,
            chrom: Vec::new(),
            finished: HashSet::new(),
            sites: Vec::new(),
            pooled: 0,
            position: 0,
            strands: Vec::new(),
            rows_of_100: Some(0),
            site_count: 0,
            close_count: 0,
            methylated_count: 0,
        }
    }

    #[inline]
    fn add_line(&mut self, cells: Cells<'_>) -> Result<()> {
        match self.format {
            None => self.add_first_line(cells),
            Some(_) if is_remark(cells) => self.add_remark(cells),
            Some((format, width)) if cells.len() == width => self.add_row(format, cells),
            Some((format, width)) => Err(Error::new(format_args!(
                "this row has {} cells, but {} has {width} above; is the file cut short, or made of two?",
                cells.len(),
                format.name()
            ))),
        }
    }

    /// Takes the lines up to the one that shows the format.
    #[cold]
    fn add_first_line(&mut self, cells: Cells<'_>) -> Result<()> {
        if let Some(format) = Format::of_header(cells) {
            self.format = Some((format, cells.len()));
            return Ok(());
        }
        if is_remark(cells) {
            return self.add_remark(cells);
        }
        let format = match Format::of_row(cells) {
            Some(Format::Coverage { .. }) if self.has_track_line && cells[1] != cells[2] => {
                Format::Coverage { counts_from: 0 }
            }
            Some(format) => format,
            None if looks_like_data(cells) => return Err(unknown_format(cells)),
            None => return Ok(()),
        };
        self.format = Some((format, cells.len()));
        self.add_row(format, cells)
    }

    /// MethylDackel names the context only in its `track` line.
    #[cold]
    fn add_remark(&mut self, cells: Cells<'_>) -> Result<()> {
        let line = String::from_utf8_lossy(&cells.join(&b' ')).into_owned();
        if !line.starts_with("track") {
            return Ok(());
        }
        self.has_track_line = true;
        let is_named =
            |context: &&str| line.replace(" merged", "").contains(&format!(" {context} methylation"));
        ["CHG", "CHH"].into_iter().find(is_named).map_or(Ok(()), |context| {
            Err(Error::new(format_args!("these are counts at {context}; give the file of CpG")))
        })
    }

    #[inline]
    fn add_row(&mut self, format: Format, cells: Cells<'_>) -> Result<()> {
        let Some(row) = format.cytosine(cells)? else { return Ok(()) };
        let chrom = format.chrom(cells);
        if chrom != self.chrom || chrom.is_empty() {
            self.start_chromosome(chrom)?;
        }
        if row.position > self.position {
            self.position = row.position;
            self.strands.clear();
        }
        if row.position < self.position || self.strands.contains(&row.strand) {
            return Err(out_of_order(row.position, self.position));
        }
        self.strands.push(row.strand);
        self.rows_of_100 = self.rows_of_100.filter(|_| row.reads == 100).map(|rows| rows + 1);
        if self.rows_of_100 == Some(ROWS_OF_PERCENTAGES) {
            return Err(Error::new(
                "every row down to here has exactly 100 reads, so these are percentages; give counts of reads",
            ));
        }
        if row.reads > 0 {
            self.add_cytosine(&row);
        }
        Ok(())
    }

    #[inline]
    fn add_cytosine(&mut self, row: &Cytosine) {
        let position = row.position.saturating_sub(u32::from(row.strand == Some(Strand::Reverse)));
        let site = Site::new(position, row.methylated, row.reads);
        if let Some(last) = self.sites[self.pooled..].last_mut() {
            if last.absorb(site) {
                return;
            }
            self.close_count += usize::from(!row.names_context && position - last.position <= CLOSE);
        }
        self.methylated_count += usize::from(site.methylated > 0);
        self.sites.push(site);
    }

    #[cold]
    fn start_chromosome(&mut self, chrom: &[u8]) -> Result<()> {
        if chrom.is_empty() {
            return Err(Error::new("this row names no chromosome"));
        }
        self.end_chromosome();
        self.finished.insert(std::mem::replace(&mut self.chrom, chrom.into()));
        if self.finished.contains(chrom) {
            let chrom = excerpt(chrom);
            return Err(Error::new(format_args!(
                "the sites are unsorted: '{chrom}' comes again after another chromosome; {HOW_TO_SORT}"
            )));
        }
        self.sites = self.methylome.take(&String::from_utf8_lossy(chrom));
        (self.pooled, self.position) = (self.sites.len(), 0);
        self.strands.clear();
        Ok(())
    }

    fn end_chromosome(&mut self) {
        self.site_count += self.sites.len() - self.pooled;
        self.methylome.put_back(&String::from_utf8_lossy(&self.chrom), std::mem::take(&mut self.sites));
    }

    fn finish(mut self) -> Result<()> {
        self.end_chromosome();
        let Some((format, _)) = self.format else {
            return Err(Error::new(format_args!("there are no sites; this needs {NEEDED}")));
        };
        if self.site_count == 0 {
            let format = format.name();
            return Err(Error::new(format_args!("read as {format}, it has no CpG with reads of 5mC or C")));
        }
        let close_share = self.close_count as f64 / self.site_count as f64;
        let is_unmethylated = (self.methylated_count as f64) < UNMETHYLATED * self.site_count as f64;
        let most = if is_unmethylated { MOST_CLOSE_SHARE_IF_UNMETHYLATED } else { MOST_CLOSE_SHARE };
        if self.site_count >= FEWEST_TO_JUDGE && close_share > most {
            return Err(Error::new(
                "the sites lie too close to be CpG alone, and the rows do not name their context; \
                 give counts of CpG, as from `modkit pileup --cpg` or from Bismark without `--CX`",
            ));
        }
        Ok(())
    }
}

fn unknown_format(cells: Cells<'_>) -> Error {
    let found = excerpt(&cells.join(&b' '));
    if cells.len() == 4 && cells[1..].iter().all(|cell| is_number(cell)) {
        Error::new(format_args!(
            "found '{found}', which has a percentage or a level but no counts of reads; this needs {NEEDED}"
        ))
    } else {
        Error::new(format_args!("found '{found}'; this needs {NEEDED}"))
    }
}

#[cold]
fn out_of_order(position: u32, last: u32) -> Error {
    if position == last {
        Error::new("this site is repeated; give each once, and each replicate as a file of its own")
    } else {
        Error::new(format_args!("the sites are unsorted: this one lies before the one above; {HOW_TO_SORT}"))
    }
}
