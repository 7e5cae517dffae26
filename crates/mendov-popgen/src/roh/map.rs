//! Genetic maps, as HapMap, IMPUTE2, Eagle, SHAPEIT and PLINK write them.

use std::collections::HashMap;

use mendov_io::table::{Header, Reader, Role, Row, as_code, is_among};
use mendov_io::{Error, Input, Result, excerpt, parse_number};
use mendov_seq::respelt;

/// A map's flat stretches count as this share of its mean rate, so that their calls still count.
const SLOWEST_RATE: f64 = 0.2;
/// In centimorgans to the megabase. A slower map is more likely in morgans.
const SLOWEST_MAP: f64 = 0.05;

/// Headings, by their letters alone.
const CHROM: &str = "chr chrom chromosome";
const POSITION: &str = "pos position positionbp posbp bp physicalposition physpos";
const CENTIMORGANS: &str = "cm mapcm geneticmapcm poscm positioncm centimorgans geneticposition";

/// The genetic position along one chromosome. Beyond its points, it goes on at its mean rate.
#[derive(Clone, Debug)]
pub(super) struct Curve {
    /// Positions, each with its value of [`Curve::at`].
    points: Vec<(f64, f64)>,
    /// In centimorgans to the megabase.
    pub mean_rate: f64,
}

impl Curve {
    /// A centimorgan to the megabase everywhere.
    pub const EVEN: Self = Self { points: Vec::new(), mean_rate: 1.0 };

    /// The genetic position of a base counted from 0, as the bases that it would take at the mean rate.
    pub fn at(&self, base: u64) -> f64 {
        let position = base as f64 + 1.0;
        let next = self.points.partition_point(|point| point.0 <= position);
        match (self.points[..next].last(), self.points.get(next)) {
            (Some(&(x0, y0)), Some(&(x1, y1))) => y0 + (y1 - y0) * (position - x0) / (x1 - x0),
            (Some(&(x, y)), None) | (None, Some(&(x, y))) => y + position - x,
            (None, None) => position,
        }
    }

    fn new(mut points: Vec<Point>, file: &str) -> Result<Self> {
        points.sort_by(|a, b| {
            a.position.total_cmp(&b.position).then(a.centimorgans.total_cmp(&b.centimorgans))
        });
        let (first, last) = (points[0], points[points.len() - 1]);
        let per_base = (last.centimorgans - first.centimorgans) / (last.position - first.position).max(1.0);
        let mut curve = vec![(first.position, 0.0)];
        for pair in points.windows(2) {
            let (bases, rise) =
                (pair[1].position - pair[0].position, pair[1].centimorgans - pair[0].centimorgans);
            if rise < 0.0 {
                let problem = format!(
                    "the map falls from {} cM on line {} to {} cM; centimorgans must rise with the position",
                    pair[0].centimorgans, pair[0].line, pair[1].centimorgans
                );
                return Err(Error::new(problem).in_file(file).at_line(pair[1].line));
            }
            let last = curve[curve.len() - 1].1;
            curve.push((pair[1].position, last + (rise / per_base.max(1e-15)).max(bases * SLOWEST_RATE)));
        }
        Ok(Self { points: curve, mean_rate: per_base * 1e6 })
    }
}

#[derive(Clone, Copy)]
struct Point {
    position: f64,
    centimorgans: f64,
    line: u64,
}

/// The columns of a map.
struct Layout {
    chrom: Option<usize>,
    position: usize,
    centimorgans: usize,
}

fn is_headed(cell: &str, words: &str) -> bool {
    is_among(&cell.replace(|c: char| !c.is_ascii_alphabetic(), ""), words)
}

impl Layout {
    fn find(reader: &mut Reader) -> Result<Self> {
        let role = |row: &Row| {
            let has = |words| row.cells().any(|cell| is_headed(cell, words));
            let ends_in_number =
                row.len() >= 2 && row.cells().skip(1).any(|cell| parse_number(cell).is_some());
            if has(POSITION) && has(CENTIMORGANS) {
                Role::Header
            } else {
                Role::data_if(ends_in_number && row.len() >= 4)
            }
        };
        let has_header = reader.upcoming().any(|row| role(row) == Role::Header);
        let header = reader.find_header(|row| {
            if has_header { Role::header_if(role(row) == Role::Header) } else { role(row) }
        })?;
        let Header { names, .. } = header.unwrap_or_default();
        let column = |words| names.iter().position(|name| is_headed(name, words));
        match (column(POSITION), column(CENTIMORGANS)) {
            (Some(position), Some(centimorgans)) => Ok(Self { chrom: column(CHROM), position, centimorgans }),
            _ if names.is_empty() && [4, 6].contains(&reader.width()) => Ok(Self { chrom: Some(0), position: 3, centimorgans: 2 }),
            _ => Err(reader.error("this is no genetic map; head its columns chrom, position and cM, or give a .map or .bim of PLINK")),
        }
    }

    fn point(&self, row: &Row) -> Result<Point> {
        let (position, centimorgans) = (row.number(self.position)?, row.number(self.centimorgans)?);
        if position.fract() != 0.0 || position.abs() > 1e15 {
            let (cell, column) = (excerpt(row.cell(self.position).as_bytes()), self.position + 1);
            return Err(row.error(format_args!(
                "column {column} holds '{cell}', which is no position in bases; head the columns chrom, position and cM"
            )));
        } else if !(-1e6..1e6).contains(&centimorgans) {
            return Err(row.error(format_args!("{centimorgans} is no position in centimorgans")));
        }
        Ok(Point { position, centimorgans, line: row.line })
    }
}

/// The genetic maps of some chromosomes.
#[derive(Clone, Debug, Default)]
pub struct GeneticMap {
    /// By chromosome. A file that names no chromosome has the empty name.
    curves: HashMap<String, Curve>,
}

impl GeneticMap {
    /// Adds the chromosomes of a file. Without a column for them, it is of the one in its name, as in
    /// `genetic_map_chr20.txt`, or else of the only one that is searched.
    pub fn read(&mut self, input: Input) -> Result<()> {
        let mut reader = Reader::open(input)?;
        let (layout, file) = (Layout::find(&mut reader)?, reader.name().to_owned());
        let named = chromosome_in_name(&file).unwrap_or_default();
        let mut chromosomes: Vec<(String, Vec<Point>)> = Vec::new();
        let mut present = 0;
        while let Some(row) = reader.next_row()? {
            let (chrom, point) =
                (layout.chrom.map_or(&*named, |column| as_code(row.cell(column))), layout.point(row)?);
            // PLINK's marks for a site without a place.
            if point.position < 0.0 || chrom == "0" {
                continue;
            }
            if chromosomes.get(present).is_none_or(|known| known.0 != chrom) {
                present = chromosomes.iter().position(|known| known.0 == chrom).unwrap_or(chromosomes.len());
                chromosomes.extend((present == chromosomes.len()).then(|| (chrom.into(), Vec::new())));
            }
            chromosomes[present].1.push(point);
        }
        chromosomes
            .retain(|(_, points)| points.iter().any(|point| point.centimorgans != points[0].centimorgans));
        if chromosomes.is_empty() {
            return Err(reader
                .error("the centimorgans do not rise on any chromosome; give a map that has them, or none"));
        }
        for (chrom, points) in chromosomes {
            let line = points[0].line;
            if self.curves.insert(chrom, Curve::new(points, &file)?).is_some() {
                let problem = "this chromosome has a map already; give one for each, with a column chrom";
                return Err(reader.error(problem).at_line(line));
            }
        }
        Ok(())
    }

    /// Whether every chromosome recombines so slowly that the map may be in morgans.
    pub fn looks_like_morgans(&self) -> bool {
        !self.is_empty() && self.curves.values().all(|curve| curve.mean_rate < SLOWEST_MAP)
    }

    /// Whether no file was read.
    pub fn is_empty(&self) -> bool {
        self.curves.is_empty()
    }

    /// That of a chromosome, if there is one. Maps and genotypes may each call X by PLINK's number.
    pub(super) fn curve(&self, chrom: &str, is_x: bool, is_first: bool) -> Result<Option<&Curve>> {
        let respelt = |name| respelt([name], self.curves.keys().map(String::as_str)).pop().map(|pair| pair.1);
        let named = |name| self.curves.get(name).or_else(|| self.curves.get(respelt(name)?));
        let unnamed = self.curves.get("");
        let aliases: &[&str] = if is_x { &["X", "23"] } else { &[] };
        match [chrom].into_iter().chain(aliases.iter().copied()).find_map(named) {
            None if unnamed.is_some() && !is_first => Err(Error::new(
                "`map` names no chromosome, and the genotypes have several; add a column chrom, or give `region`",
            )),
            found => Ok(found.or(unnamed)),
        }
    }
}

fn chromosome_in_name(file: &str) -> Option<String> {
    let name = std::path::Path::new(file).file_name()?.to_str()?.to_lowercase();
    let is_chromosome = |rest: &&str| matches!(*rest, "x" | "z") || rest.parse::<u32>().is_ok();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter_map(|word| word.strip_prefix("chr")).find(is_chromosome).map(Into::into)
}
