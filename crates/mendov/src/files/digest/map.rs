//! The table of maps that explain a double digest.

use std::path::PathBuf;

use mendov_digest::{DoubleDigest, Ending, Map, Shape, Solution, Solver};
use mendov_io::{Error, Number, Result};
use mendov_plot::RestrictionMap;

use crate::files::{Destination, Report, counted};

/// A run of `mendov digest map`.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// The fragments from enzyme A, from B and from both.
    pub lengths: [Vec<f64>; 3],
    /// The fraction by which each may be off.
    pub error: f64,
    /// A circle adds the column `offset`.
    pub shape: Shape,
    /// How to look.
    pub solver: Solver,
    /// The table.
    pub output: PathBuf,
    /// A drawing of the first map.
    pub plot: Option<PathBuf>,
}

impl Mapping {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let mut table = Destination { output: self.output.clone(), plot: self.plot.clone() }.table(&[])?;
        let output = &mut table.output;
        let lengths = self.lengths.each_ref().map(Vec::as_slice);
        let digest = DoubleDigest::new(lengths, self.error, self.shape).map_err(Error::new)?;
        let solution = self.solver.solve(&digest).map_err(Error::new)?;
        let is_circular = self.shape == Shape::Circular;
        writeln!(output, "a\tb\tcost\tgroup{}", if is_circular { "\toffset" } else { "" })?;
        for map in &solution.maps {
            for order in [&map.a, &map.b] {
                for (i, &length) in order.iter().enumerate() {
                    write!(output, "{}{}", Number(length), if i + 1 < order.len() { ',' } else { '\t' })?;
                }
            }
            write!(output, "{}\t{}", Number(map.cost), map.group)?;
            is_circular.then(|| write!(output, "\t{}", Number(map.offset))).transpose()?;
            writeln!(output)?;
        }
        table.finish_with(|| Ok(drawing(&digest, &solution.maps).draw()))?;
        Ok(self.report(&digest, &solution))
    }

    /// Whether the stated error could account for the gaps between a map's pieces and the measured ones.
    fn could_fit(&self, digest: &DoubleDigest, map: &Map) -> bool {
        let mut lists =
            [digest.pieces(&map.a, &map.b, map.offset).unwrap_or_default(), self.lengths[2].clone()];
        let count = lists[0].len().max(lists[1].len());
        for list in &mut lists {
            list.resize(count, 0.0);
            list.sort_by(f64::total_cmp);
        }
        // Each end of a piece may be off by half the error times the total.
        lists[0].iter().zip(&lists[1]).all(|(d, c)| (d - c).abs() <= self.error * (digest.length() + 2.0 * c))
    }

    fn report(&self, digest: &DoubleDigest, Solution { maps, ending }: &Solution) -> Report {
        let (groups, exact) =
            (maps.iter().map(|map| map.group).max(), maps.iter().filter(|map| map.cost == 0.0).count());
        let mut summary = format!(
            "{} in {}, {exact} exact",
            counted(maps.len(), "map"),
            counted(groups.unwrap_or(0), "group")
        );
        let further =
            |flag| if self.solver.all { format!("raise {flag}") } else { "--all looks for every one".into() };
        let warning = match ending {
            Ending::TooManyMaps => Some(format!(
                "stopped at {}, and there are more; {}",
                counted(maps.len(), "map"),
                if self.error > 0.0 {
                    "--max-maps lists more, but with --error close ones may still be missed".into()
                } else {
                    further("--max-maps")
                }
            )),
            Ending::OutOfSteps => Some(format!(
                "the search stopped before its end, so exact maps may be missing; {}",
                further("--max-steps")
            )),
            Ending::Complete if exact == 0 && self.error == 0.0 => Some(
                "no map fits these lengths exactly; look for a lost fragment, or try --error or --circular"
                    .into(),
            ),
            Ending::Complete => {
                summary +=
                    if exact == 0 { "; there is no exact map" } else { "; there is no other exact map" };
                if self.error > 0.0 && maps.len() > exact {
                    summary += ", and close ones may be missing";
                }
                None
            }
            Ending::Annealed => {
                summary += "; found by annealing, which may miss others";
                (self.solver.all || (exact == 0 && self.error == 0.0))
                    .then(|| "annealing is no complete search, so better or equal maps may be missing".into())
            }
        };
        let misfit = (self.error > 0.0 && !maps.iter().any(|map| self.could_fit(digest, map))).then(|| {
            let advice = "look for a lost fragment, or check --error and --circular";
            format!("no map was found that fits within an error of {}; {advice}", self.error)
        });
        Report { summary, warnings: misfit.into_iter().chain(warning).collect() }
    }
}

fn drawing(digest: &DoubleDigest, maps: &[Map]) -> RestrictionMap {
    let Some(map) = maps.first() else {
        return RestrictionMap { title: "No map was found".into(), bars: Vec::new() };
    };
    RestrictionMap {
        title: format!("Map 1 of {}, cost {:.3}", maps.len(), map.cost),
        bars: vec![
            ("A".into(), 0.0, map.a.clone()),
            ("B".into(), map.offset / digest.length(), map.b.clone()),
            ("A+B".into(), 0.0, digest.pieces(&map.a, &map.b, map.offset).unwrap_or_default()),
        ],
    }
}
