//! Trace and rank plots of Markov chains.

use crate::Picture;
use crate::axes::{Axis, BELOW, Chart, NUMBERS, Numbers, RIGHT};
use crate::colours::{GREY, OF_LINES};
use crate::key::Symbol;
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{LINE, MARGIN, Sheet, Stroke};
use crate::text::LABEL;

const HEIGHT: f64 = 76.0;

/// One parameter's row in [`trace_and_rank`].
#[derive(Clone, Debug)]
pub struct Mixing {
    /// The parameter.
    pub name: String,
    /// Each chain's draws.
    pub traces: Vec<Vec<f64>>,
    /// Each chain's counts in equal ranges of rank.
    pub ranks: Vec<Vec<f64>>,
}

/// Draws a row for each parameter: its traces on the left and its rank histograms on the right.
pub fn trace_and_rank(parameters: &[Mixing]) -> Picture {
    let row = |Mixing { name, traces, ranks }: &Mixing| Row {
        name: name.clone(),
        traces: traces.iter().map(|trace| outline(trace)).collect(),
        ranks: ranks.iter().map(|counts| steps(counts)).collect(),
        even_count: ranks.first().map_or(0.0, |counts| counts.iter().sum::<f64>() / counts.len() as f64),
    };
    Picture::of(Rows(parameters.iter().map(row).collect()))
}

type Curve = Vec<(f64, f64)>;

struct Row {
    name: String,
    traces: Vec<Curve>,
    ranks: Vec<Curve>,
    /// The height of a flat histogram.
    even_count: f64,
}

impl Row {
    fn vertical_axes(&self) -> [Axis; 2] {
        let heights = |curves: &[Curve]| curves.iter().flatten().map(|point| point.1).collect::<Vec<_>>();
        [
            Axis::covering("", heights(&self.traces), Numbers::Real).rounded(),
            Axis::covering("draws", heights(&self.ranks), Numbers::Whole).rounded(),
        ]
    }
}

struct Rows(Vec<Row>);

impl Figure for Rows {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let (mut sheet, height) = (Sheet::new(frame.width.unwrap_or(PAGE)), HEIGHT * frame.stretch);
        let vertical: Vec<_> = self.0.iter().map(Row::vertical_axes).collect();
        let margin = |side: usize| vertical.iter().map(|axes| axes[side].margin(height)).fold(0.0, f64::max);
        let room = (sheet.width - margin(0) - margin(1) - MARGIN - RIGHT).max(1.0);
        let (traces_width, ranks_width) = (0.6 * room, 0.4 * room);
        let even = Stroke::new(GREY, 0.9).dashed();

        for (index, (row, [values, counts])) in self.0.iter().zip(&vertical).enumerate() {
            let is_last = index + 1 == self.0.len();
            let [draw, rank] = if is_last { ["draw", "rank (%)"] } else { ["", ""] };
            let draws = row.traces.iter().flatten().map(|point| point.0).chain([0.0]);
            let (draws, percents) =
                (Axis::covering(draw, draws, Numbers::Whole), Axis::new(rank, 0.0..100.0, Numbers::Whole));

            let (name, y) = (LABEL.shortened(&row.name, room), sheet.grow(LINE + 4.0) + LINE / 2.0);
            sheet.text([margin(0), y], &name, LABEL.starts());
            let top = sheet.grow(height + if is_last { BELOW } else { NUMBERS + 4.0 });
            let traces = Chart { bounds: [margin(0), top, traces_width, height], x: &draws, y: values };
            draw_curves(&mut sheet, &traces, &row.traces, 0.8);
            let left = sheet.width - RIGHT - ranks_width;
            let ranks = Chart { bounds: [left, top, ranks_width, height], x: &percents, y: counts };
            draw_curves(&mut sheet, &ranks, &row.ranks, 1.5);
            sheet.line([0.0, 100.0].map(|rank| ranks.place((rank, row.even_count))), even);
        }

        let chains = self.0.first().map(|row| row.traces.len()).filter(|&chains| chains <= OF_LINES.len());
        let names: Vec<_> = (1..=chains.unwrap_or(0)).map(|chain| format!("chain {chain}")).collect();
        let lines = OF_LINES.into_iter().map(|colour| Symbol::Line(Stroke::new(colour, 1.5)));
        let entries =
            lines.zip(names.iter().map(String::as_str)).chain([(Symbol::Line(even), "perfect mixing")]);
        sheet.key(&entries.collect::<Vec<_>>());
        sheet
    }
}

fn draw_curves(sheet: &mut Sheet, chart: &Chart<'_>, curves: &[Curve], width: f64) {
    for (points, &colour) in curves.iter().zip(OF_LINES.iter().cycle()) {
        sheet.line(points.iter().map(|&point| chart.place(point)), Stroke::new(colour, width).translucent());
    }
    chart.draw_axes(sheet);
}

/// A long trace keeps the extremes of each stretch, which is all that a picture can show.
fn outline(trace: &[f64]) -> Curve {
    let stretch = trace.len().div_ceil(1000).max(1);
    let extremes = |(i, draws): (usize, &[f64])| {
        [f64::min, f64::max]
            .map(|pick| ((i * stretch + 1) as f64, draws.iter().copied().fold(draws[0], pick)))
    };
    let mut points: Vec<_> = trace.chunks(stretch).enumerate().flat_map(extremes).collect();
    points.dedup();
    points
}

fn steps(counts: &[f64]) -> Curve {
    let x = |bin: usize| 100.0 * bin as f64 / counts.len() as f64;
    let tops = counts.iter().enumerate().flat_map(|(bin, &count)| [(x(bin), count), (x(bin + 1), count)]);
    [(0.0, 0.0)].into_iter().chain(tops).chain([(100.0, 0.0)]).collect()
}
