//! The maps that explain a double digest.

use std::fmt;

use mendov_digest::{DoubleDigest, Ending, Map, Method, Moves, Schedule, Solution, Solver};
use mendov_io::{Result, Row, Sink};
use mendov_plot::RestrictionMap;

use super::shape;
use crate::options::{self, Argument, Kind, Options as _, Value, choices};
use crate::verbs::{Canvas, Report, counted};

/// The digest, and how to look for its maps.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Fragment lengths from the first enzyme, in any order
    #[option(required)]
    pub a: Lengths,
    /// Fragment lengths from the second enzyme
    #[option(required)]
    pub b: Lengths,
    /// Fragment lengths from both enzymes together
    #[option(required)]
    pub ab: Lengths,
    /// List every exact map, by a complete search
    pub all: bool,
    /// How far each length may be off, such as 0.02 or 2%
    #[option(default = 0.0, range = 0.0..=0.99, value = "FRACTION")]
    pub error: f64,
    /// The molecule is a circle; adds the column offset
    pub circular: bool,
    /// The most maps to list; by default 100, or 1000000 with `all`
    #[option(range = 1..)]
    pub max_maps: Option<u32>,
    /// The most partial maps that the search tries; by default 100 million, or 1000 million with `all`
    pub max_steps: Option<u64>,
    /// How to look for maps; auto searches for exact ones, and anneals if there are none or with `error`
    #[option(default = "auto")]
    pub method: Method,
    /// How many runs of annealing to make
    #[option(default = Solver::default().restarts as u16, range = 1..)]
    pub restarts: u16,
    /// The steps in each run of annealing; by default 200 × fragments², from 10000 to 500000
    pub steps: Option<u64>,
    /// How the temperature falls in annealing; inverse is 1/t
    #[option(default = "geometric")]
    pub cooling: Schedule,
    /// Anneal only by swapping neighbouring fragments, as in the textbook
    pub adjacent: bool,
    /// Seed for every random choice
    #[option(default = 1)]
    pub seed: u64,
}

choices!(Method { "auto" => Auto, "search" => Search, "anneal" => Anneal });
choices!(Schedule { "geometric" => Geometric, "inverse" => Inverse, "logarithmic" => Logarithmic });

/// The lengths of fragments. As text, they may stand in brackets and have spaces between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lengths(pub Vec<f64>);

impl Argument for Lengths {
    fn kind() -> Kind {
        Vec::<f64>::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        let Value::Text(text) = value else { return Vec::parse(value).map(Self) };
        let words =
            text.split(|c: char| c.is_whitespace() || ",;{}[]".contains(c)).filter(|word| !word.is_empty());
        let length = |word: &str| {
            word.parse().map_err(|_| format!("'{word}' is no length; give a list such as 5509,1120"))
        };
        words.map(length).collect::<Result<_, _>>().map(Self)
    }
}

/// An order of each enzyme's fragments.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct MapRow {
    /// The first enzyme's.
    pub a: Vec<f64>,
    /// The second enzyme's.
    pub b: Vec<f64>,
    /// It is 0 for an exact map.
    pub cost: f64,
    /// In maps of one group, the other enzyme cuts each fragment into the same pieces.
    pub group: usize,
    /// On a circle, how far the first fragment of `b` starts after that of `a`.
    pub offset: f64,
}

/// What was found.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct Summary {
    /// The maps.
    pub maps: usize,
    /// Their groups.
    pub groups: usize,
    /// Those that cost nothing.
    pub exact: usize,
    /// Whether any fits the lengths within their error.
    pub fits: bool,
    /// Whether there may be more.
    #[row(skip)]
    pub ending: Ending,
    #[row(skip)]
    has_error: bool,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} in {}, {} exact",
            counted(self.maps, "map"),
            counted(self.groups, "group"),
            self.exact
        )?;
        match self.ending {
            Ending::Annealed => f.write_str("; found by annealing, which may miss others"),
            Ending::Complete if self.exact > 0 || self.has_error => {
                write!(f, "; there is no {}exact map", if self.exact > 0 { "other " } else { "" })?;
                let lists_close_maps = self.has_error && self.maps > self.exact;
                f.write_str(if lists_close_maps { ", and close ones may be missing" } else { "" })
            }
            _ => Ok(()),
        }
    }
}

/// Lists the best maps, and draws the first.
pub fn run(options: &Options, rows: &mut Sink<MapRow>, plot: &mut Canvas) -> Result<Report<Summary>> {
    options.check()?;
    let lengths = [&options.a.0[..], &options.b.0, &options.ab.0];
    let digest = DoubleDigest::new(lengths, options.error, shape(options.circular))?;
    let Solution { maps, ending } = options.solver().solve(&digest)?;
    let (exact, has_error) = (maps.iter().filter(|map| map.cost == 0.0).count(), options.error > 0.0);
    let summary = Summary {
        maps: maps.len(),
        groups: maps.iter().map(|map| map.group).max().unwrap_or(0),
        exact,
        fits: exact > 0 || (has_error && maps.iter().any(|map| options.could_fit(&digest, map))),
        ending,
        has_error,
    };
    plot.draw(|| Ok(drawing(&digest, &maps).draw()))?;
    if !options.circular {
        rows.omit(&["offset"]);
    }
    rows.extend(maps.into_iter().map(|Map { a, b, offset, cost, group }| MapRow {
        a,
        b,
        cost,
        group,
        offset,
    }))?;
    let misfit = (has_error && !summary.fits).then(|| {
        let advice = "look for a lost fragment, or check `error` and `circular`";
        format!("no map was found that fits within an error of {}; {advice}", options.error)
    });
    Ok(Report { warnings: misfit.into_iter().chain(summary.warning(options.all)).collect(), summary })
}

impl Options {
    fn solver(&self) -> Solver {
        let usual = if self.all { Solver::all() } else { Solver::default() };
        Solver {
            method: self.method,
            all: self.all,
            most_maps: self.max_maps.map_or(usual.most_maps, |most| most as usize),
            search_steps: self.max_steps.unwrap_or(usual.search_steps),
            restarts: self.restarts.into(),
            steps: self.steps,
            moves: if self.adjacent { Moves::Adjacent } else { Moves::Mixed },
            schedule: self.cooling,
            seed: self.seed,
        }
    }

    /// Whether the stated error could account for the gaps between a map's pieces and the measured ones.
    fn could_fit(&self, digest: &DoubleDigest, map: &Map) -> bool {
        let mut lists = [digest.pieces(&map.a, &map.b, map.offset).unwrap_or_default(), self.ab.0.clone()];
        let count = lists[0].len().max(lists[1].len());
        for list in &mut lists {
            list.resize(count, 0.0);
            list.sort_by(f64::total_cmp);
        }
        // Each end of a piece may be off by half the error times the total.
        lists[0].iter().zip(&lists[1]).all(|(d, c)| (d - c).abs() <= self.error * (digest.length() + 2.0 * c))
    }
}

impl Summary {
    /// Why the list may not be what was asked for.
    fn warning(&self, wants_all: bool) -> Option<String> {
        let further =
            |option| if wants_all { format!("raise {option}") } else { "`all` looks for every one".into() };
        let stopped = format!("stopped at {}, and there are more", counted(self.maps, "map"));
        let lacks_exact_map = self.exact == 0 && !self.has_error;
        Some(match self.ending {
            Ending::TooManyMaps if self.has_error => {
                format!("{stopped}; `max_maps` lists more, but with `error` close ones may still be missed")
            }
            Ending::TooManyMaps => format!("{stopped}; {}", further("`max_maps`")),
            Ending::OutOfSteps => {
                format!(
                    "the search stopped before its end, so exact maps may be missing; {}",
                    further("`max_steps`")
                )
            }
            Ending::Complete if lacks_exact_map => {
                "no map fits these lengths exactly; look for a lost fragment, or try `error` or `circular`"
                    .into()
            }
            Ending::Annealed if wants_all || lacks_exact_map => {
                "annealing is no complete search, so better or equal maps may be missing".into()
            }
            Ending::Complete | Ending::Annealed => return None,
        })
    }
}

fn drawing(digest: &DoubleDigest, maps: &[Map]) -> RestrictionMap {
    let Some(map) = maps.first() else {
        return RestrictionMap { title: "No map was found".into(), axis: "", bars: Vec::new() };
    };
    RestrictionMap {
        title: format!("Map 1 of {}, cost {:.3}", maps.len(), map.cost),
        axis: "position",
        bars: vec![
            ("A".into(), 0.0, map.a.clone()),
            ("B".into(), map.offset / digest.length(), map.b.clone()),
            ("A+B".into(), 0.0, digest.pieces(&map.a, &map.b, map.offset).unwrap_or_default()),
        ],
    }
}
