//! ChromHMM's `model_K.txt`, and the text of its tables of emissions, transitions and enrichments.

use std::collections::BTreeMap;

use mendov_hmm::{Family, Model, State, Track, Trained};
use mendov_io::table::{Reader, Row};
use mendov_io::{Dialect, Input, Number, Result, excerpt, parse_count};

use crate::states::short_label;
use crate::{Enrichment, States};

/// Whether a file that starts like this is one of ChromHMM's models, and not one of mendov's.
pub fn is_model(head: &[u8]) -> bool {
    let is_kind = |cell: &[u8]| [START, TRANSITION, EMISSION].iter().any(|kind| kind.as_bytes() == cell);
    head.first().is_some_and(u8::is_ascii_digit)
        || head.split(|byte| !byte.is_ascii_alphabetic()).any(is_kind)
}

/// The rows of a model file, by their kind and their numbers.
#[derive(Default)]
struct Entries {
    values: BTreeMap<(&'static str, [usize; 3]), f64>,
    marks: BTreeMap<usize, String>,
}

const START: &str = "probinit";
const TRANSITION: &str = "transitionprobs";
const EMISSION: &str = "emissionprobs";

/// Reads `model_K.txt`. The states are named as its segments would be, such as `E1`.
pub fn read_model(input: Input) -> Result<Model> {
    let mut table = Reader::open(input)?;
    let first = table.next_row()?.cloned().unwrap_or_default();
    let size = |column: usize| {
        parse_count(first.cell(column))
            .filter(|count| (1..=1 << 16).contains(count))
            .map(|count| count as usize)
    };
    let (Some(states), Some(marks), order @ ("E" | "T" | "U" | "F")) = (size(0), size(1), first.cell(2))
    else {
        return Err(table
            .error("ChromHMM's model file starts with the numbers of states and marks, and E, T, U or F")
            .at_line(1));
    };
    let mut entries = Entries::default();
    while let Some(row) = table.next_row()? {
        entries.add(row, states, marks)?;
    }
    let value = |kind: &'static str, key: [usize; 3]| {
        let lacking =
            || table.error(format_args!("state {} lacks a row of {kind}; is the file cut short?", key[0]));
        entries.values.get(&(kind, key)).copied().ok_or_else(lacking)
    };
    let emission = |state: usize, mark: usize| {
        let (absent, present) = (value(EMISSION, [state, mark, 0])?, value(EMISSION, [state, mark, 1])?);
        if (absent + present - 1.0).abs() > 0.01 {
            let (mark, sum) = (excerpt(entries.marks[&mark].as_bytes()), absent + present);
            return Err(table.error(format_args!(
                "in state {state}, the probabilities of '{mark}' sum to {sum}; make them sum to 1"
            )));
        }
        // What was rounded to 1 must leave absence possible.
        Ok(if absent > 0.0 { present.min(1_f64.next_down()) } else { present })
    };
    let state = |own: usize| {
        Ok(State {
            start: value(START, [own, 0, 0])?,
            next: (1..=states)
                .map(|target| Ok((target - 1, value(TRANSITION, [own, target, 0])?)))
                .collect::<Result<_>>()?,
            emit: (0..marks).map(|mark| emission(own, mark)).collect::<Result<_>>()?,
            ..State::new(format!("{order}{own}"))
        })
    };
    let states = (1..=states).map(state).collect::<Result<_>>()?;
    let tracks = entries.marks.values().map(|mark| Track::new(mark, Family::Bernoulli)).collect();
    Model::over_tracks(tracks, states).map_err(|error| table.error(error))
}

impl Entries {
    fn add(&mut self, row: &Row, states: usize, marks: usize) -> Result<()> {
        let index = |column: usize, least: usize, most: usize| {
            let found = parse_count(row.cell(column))
                .map(|index| index as usize)
                .filter(|index| (least..=most).contains(index));
            found.ok_or_else(|| {
                row.error(format_args!("column {} must hold a number from {least} to {most}", column + 1))
            })
        };
        let key = match (row.cell(0), row.len()) {
            (START, 3) => (START, [index(1, 1, states)?, 0, 0]),
            (TRANSITION, 4) => (TRANSITION, [index(1, 1, states)?, index(2, 1, states)?, 0]),
            (EMISSION, 6) => {
                let mark = index(2, 0, marks - 1)?;
                if *self.marks.entry(mark).or_insert_with(|| row.cell(3).into()) != row.cell(3) {
                    return Err(row.error(format_args!("mark {mark} has another name above; give it one")));
                }
                (EMISSION, [index(1, 1, states)?, mark, index(4, 0, 1)?])
            }
            _ => {
                return Err(
                    row.error(format_args!("this is no whole row of {START}, {TRANSITION} or {EMISSION}"))
                );
            }
        };
        let p = row.number(row.len() - 1)?;
        if !(0.0..=1.0 + 1e-9).contains(&p) {
            return Err(row.error(format_args!("{p} is no probability")));
        } else if self.values.insert(key, p.min(1.0)).is_some() {
            return Err(row.error("this probability was given above; keep one of its rows"));
        }
        Ok(())
    }
}

/// `model_K.txt`, for what [`learn`](crate::learn) made of calls.
pub fn model(trained: &Trained) -> String {
    let (states, marks) = (trained.model.states(), trained.model.tracks());
    let passes = trained.traces[trained.best_run].len();
    let mut text =
        format!("{}\t{}\tE\t{}\t{passes}\n", states.len(), marks.len(), Number(trained.log_likelihood));
    text.extend((1..).zip(states).map(|(own, state)| format!("{START}\t{own}\t{}\n", Number(state.start))));
    for (own, state) in (1..).zip(states) {
        text.extend(
            state
                .next
                .iter()
                .map(|&(target, p)| format!("{TRANSITION}\t{own}\t{}\t{}\n", target + 1, Number(p))),
        );
    }
    for (own, state) in (1..).zip(states) {
        for (index, (mark, &p)) in marks.iter().zip(&state.emit).enumerate() {
            let row = |(call, p): (u8, f64)| {
                format!("{EMISSION}\t{own}\t{index}\t{}\t{call}\t{}\n", mark.name, Number(p))
            };
            text.extend([(0, 1.0 - p), (1, p)].map(row));
        }
    }
    text
}

const CORNER: &str = "State (Emission order)";

fn line(first: &str, cells: impl IntoIterator<Item = String>) -> String {
    let quoted = |cell: &str| Dialect::Bed.quote(cell).into_owned();
    cells.into_iter().fold(quoted(first), |line, cell| line + "\t" + &quoted(&cell)) + "\n"
}

/// `emissions_K.txt`, with marks that go together next to each other.
pub fn emissions(states: &States) -> String {
    let order = states.mark_order();
    let row = |(label, own): (&String, &Vec<f64>)| {
        line(short_label(label), order.iter().map(|&mark| Number(own[mark]).to_string()))
    };
    let rows: String = states.labels.iter().zip(&states.emissions).map(row).collect();
    line(CORNER, order.iter().map(|&mark| states.marks[mark].clone())) + &rows
}

/// `transitions_K.txt`.
pub fn transitions(states: &States) -> String {
    let row = |(label, own): (&String, &Vec<f64>)| {
        line(short_label(label), own.iter().map(|&p| Number(p).to_string()))
    };
    let rows: String = states.labels.iter().zip(&states.transitions).map(row).collect();
    line("State (from\\to) (Emission order)", states.labels.iter().map(|label| short_label(label).into()))
        + &rows
}

fn decimals(value: f64) -> String {
    format!("{value:.5}")
}

/// `CELL_K_overlap.txt`.
pub fn overlap(enrichment: &Enrichment) -> String {
    let mut text =
        line(CORNER, ["Genome %".to_owned()].into_iter().chain(enrichment.columns.iter().cloned()));
    for state in enrichment.occurring() {
        let cells = [100.0 * enrichment.state_share(state)].into_iter().chain(enrichment.folds(state));
        text += &line(short_label(&enrichment.states[state]), cells.map(decimals));
    }
    let share = |&bases: &u64| format!("{:.10}", 100.0 * bases as f64 / enrichment.bases() as f64);
    text + &line("Base", ["100".to_owned()].into_iter().chain(enrichment.totals.iter().map(share)))
}

/// `CELL_K_NAME_neighborhood.txt`.
pub fn neighborhood(enrichment: &Enrichment) -> String {
    let row =
        |state: usize| line(short_label(&enrichment.states[state]), enrichment.folds(state).map(decimals));
    line(CORNER, enrichment.columns.iter().cloned()) + &enrichment.occurring().map(row).collect::<String>()
}
