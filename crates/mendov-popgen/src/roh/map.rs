//! Genetic maps, as HapMap, IMPUTE2, Eagle, SHAPEIT, deCODE and PLINK write them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use mendov_io::table::{Header, Reader, Role, Row, as_code, is_among};
use mendov_io::{Error, Input, Result, excerpt, parse_number};
use mendov_seq::respelt;

/// A map's flat stretches count as this share of its mean rate, so that their calls still count.
const SLOWEST_RATE: f64 = 0.2;
/// In centimorgans to the megabase. PLINK's files do not say whether they hold morgans, so one that is slower
/// on every chromosome is refused.
const SLOWEST_MAP: f64 = 0.05;

/// Headings, by their letters alone. deCODE gives the centimorgans at the end of each interval.
const CHROM: &str = "chr chrom chromosome";
const POSITION: &str = "pos position positionbp posbp bp physicalposition physpos pposition end";
const CENTIMORGANS: &str = "cm mapcm geneticmapcm poscm positioncm centimorgans geneticposition gposition";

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

    /// Whether any of these bases lie between its first point and its last.
    pub fn overlaps(&self, bases: &Range<u64>) -> bool {
        self.points.first().is_some_and(|first| first.0 <= bases.end as f64)
            && self.points.last().is_some_and(|last| last.0 > bases.start as f64)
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
    /// Whether a heading says that they are centimorgans.
    states_unit: bool,
}

fn is_headed(cell: &str, words: &str) -> bool {
    is_among(&cell.replace(|c: char| !c.is_ascii_alphabetic(), ""), words)
}

impl Layout {
    const PLINK: Self = Self { chrom: Some(0), position: 3, centimorgans: 2, states_unit: false };

    fn find(reader: &mut Reader) -> Result<Self> {
        const NO_MAP: &str = "this is no genetic map; head its columns chrom, position and cM, or give a .map or .bim of PLINK";
        let is_header = |row: &Row| {
            [POSITION, CENTIMORGANS].iter().all(|words| row.cells().any(|cell| is_headed(cell, words)))
        };
        let may_be_plink =
            |row: &Row| row.len() >= 4 && row.cells().skip(1).any(|cell| parse_number(cell).is_some());
        let has_header = reader.upcoming().any(is_header);
        let header = reader.find_header(|row| {
            if has_header { Role::header_if(is_header(row)) } else { Role::data_if(may_be_plink(row)) }
        })?;
        let Header { names, .. } = header.unwrap_or_default();
        let column = |words| names.iter().position(|name| is_headed(name, words));
        match (column(POSITION), column(CENTIMORGANS)) {
            (Some(position), Some(centimorgans)) => {
                Ok(Self { chrom: column(CHROM), position, centimorgans, states_unit: true })
            }
            _ if names.is_empty() && [4, 6].contains(&reader.width()) => Ok(Self::PLINK),
            _ => Err(reader.error(NO_MAP)),
        }
    }

    /// The points of each chromosome on which the map rises.
    fn points(&self, reader: &mut Reader) -> Result<BTreeMap<String, Vec<Point>>> {
        let named = chromosome_in_name(reader.name()).unwrap_or_default();
        let mut chromosomes: BTreeMap<String, Vec<Point>> = BTreeMap::new();
        while let Some(row) = reader.next_row()? {
            let chrom = self.chrom.map_or(&*named, |column| as_code(row.cell(column)));
            let point = self.point(row)?;
            // PLINK's marks for a site without a place.
            if point.position < 0.0 || chrom == "0" {
                continue;
            }
            if let Some(points) = chromosomes.get_mut(chrom) {
                points.push(point);
            } else {
                chromosomes.insert(chrom.into(), vec![point]);
            }
        }
        chromosomes
            .retain(|_, points| points.iter().any(|point| point.centimorgans != points[0].centimorgans));
        Ok(chromosomes)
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
        let chromosomes = layout.points(&mut reader)?;
        if chromosomes.is_empty() {
            return Err(reader
                .error("the centimorgans do not rise on any chromosome; give a map that has them, or none"));
        } else if let Some(chrom) = self.first_known(&chromosomes) {
            let problem = "this chromosome has a map already; give one for each, with a column chrom";
            return Err(reader.error(problem).at_line(chromosomes[chrom][0].line));
        }
        let mut curves = Vec::new();
        for (chrom, points) in chromosomes {
            curves.push((chrom, Curve::new(points, &file)?));
        }
        if !layout.states_unit && curves.iter().all(|(_, curve)| curve.mean_rate < SLOWEST_MAP) {
            return Err(Error::new(format_args!(
                "the map rises by under {SLOWEST_MAP} to the megabase, so it may be in morgans; multiply column 3 \
                 by 100 or, if it holds centimorgans, head the columns chrom, id, cM and position"
            ))
            .in_file(file));
        }
        self.curves.extend(curves);
        Ok(())
    }

    /// One of these chromosomes that has a map already, in any spelling.
    fn first_known<'a>(&self, chromosomes: &'a BTreeMap<String, Vec<Point>>) -> Option<&'a str> {
        let mut names = chromosomes.keys().map(String::as_str);
        let respelt = respelt(names.clone(), self.curves.keys().map(String::as_str));
        names.find(|&name| self.curves.contains_key(name)).or(respelt.first().map(|pair| pair.0))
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
