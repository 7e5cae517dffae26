//! What the HTML report says.

use mendov_chromatin::{Enrichment, States, Values, listed};
use mendov_plot::{HeatMap, Shading, StateReport, StateSection};

use super::enrich::heat_map;
use super::segment::Writer;
use crate::verbs::counted;
use crate::verbs::hmm::fit::Candidate;

/// With more cell types, only all of them together are drawn.
const MOST_CELLS_SHOWN: usize = 30;
/// With more states, a map of the transitions would be too large to read.
const MOST_STATES_SHOWN: usize = 100;

/// `extent` says how much data there was, and `fit` has further facts.
pub(super) fn page(
    writer: &Writer<'_>,
    extent: String,
    fit: Vec<(String, String)>,
    candidates: &[Candidate],
) -> StateReport {
    let states = &writer.states;
    let cells = listed(writer.overlaps.iter().map(|(cell, _)| cell));
    let mut facts = vec![
        ("Data".into(), format!("{extent}; a bin has {} bases", writer.bin)),
        ("Cell types".into(), cells),
    ];
    facts.extend(fit);
    facts.push(("Program".into(), format!("mendov {}", env!("CARGO_PKG_VERSION"))));

    let mut sections = vec![emissions(writer), enrichment(writer)];
    sections.extend((states.labels.len() <= MOST_STATES_SHOWN).then(|| transitions(states)));
    sections.extend((candidates.len() > 1).then(|| comparison(candidates)));
    StateReport { title: counted(states.labels.len(), "chromatin state"), facts, sections }
}

fn rows(states: &States) -> Vec<(String, Option<[u8; 3]>)> {
    states.labels.iter().cloned().zip(states.colours().into_iter().map(Some)).collect()
}

fn emissions(writer: &Writer<'_>) -> StateSection {
    let (states, order) = (&writer.states, writer.states.mark_order());
    let highest = states.emissions.iter().flatten().copied().fold(1.0, f64::max);
    let (shading, quantity) = match states.values {
        Values::Calls => (Shading::Linear(1.0), "Probability of the mark"),
        Values::Counts => {
            (Shading::Logarithmic(0.1, 10_f64.powf(highest.log10().ceil())), "Mean reads in a bin")
        }
    };
    let marks = HeatMap {
        rows: rows(states),
        columns: order.iter().map(|&mark| states.marks[mark].clone()).collect(),
        values: states.emissions.iter().map(|row| order.iter().map(|&mark| row[mark]).collect()).collect(),
        shading,
        quantity: quantity.into(),
    };
    let mut columns =
        if writer.overlaps.len() <= MOST_CELLS_SHOWN { writer.overlaps.clone() } else { Vec::new() };
    if columns.len() != 1 {
        columns.extend(writer.pooled_overlap().map(|pooled| ("All".into(), pooled)));
    }
    let percentages = |state: usize| columns.iter().map(|(_, own)| 100.0 * own.state_share(state)).collect();
    let coverage = HeatMap {
        rows: rows(states),
        values: (0..states.labels.len()).map(percentages).collect(),
        columns: columns.into_iter().map(|(cell, _)| cell).collect(),
        shading: Shading::Logarithmic(0.1, 100.0),
        quantity: "Percent of the genome".into(),
    };
    StateSection {
        title: "Emissions".into(),
        text: "The marks of each state, and how much of the genome it covers. The colour beside a state is the one that it has in the browser file.".into(),
        maps: vec![("Marks".into(), marks), ("Coverage".into(), coverage)],
        ..StateSection::default()
    }
}

fn enrichment(writer: &Writer<'_>) -> StateSection {
    let map = |own: &Enrichment| HeatMap { rows: rows(&writer.states), ..heat_map(own) };
    let overlap = writer.pooled_overlap().filter(|pooled| !pooled.columns.is_empty());
    let mut maps: Vec<_> =
        overlap.iter().map(|pooled| ("Within annotations".to_owned(), map(pooled))).collect();
    for (anchors, pooled) in writer.genome.anchors.iter().zip(&writer.neighborhoods) {
        maps.push((
            format!("Around {}, by the distance in bases along the strand", anchors.name),
            map(pooled),
        ));
    }
    let text = if maps.is_empty() {
        "No annotations or anchors were given. With them, this shows which states lie in genes, at their starts, and so on."
    } else {
        "How many times as common a state is there as in the whole genome, for all cell types together."
    };
    StateSection { title: "Enrichment".into(), text: text.into(), maps, ..StateSection::default() }
}

fn transitions(states: &States) -> StateSection {
    let map = HeatMap {
        rows: rows(states),
        columns: states.labels.clone(),
        values: states.transitions.clone(),
        shading: Shading::Logarithmic(0.001, 1.0),
        quantity: "Probability".into(),
    };
    StateSection {
        title: "Transitions".into(),
        text: "The probability that a bin in the row's state is followed by one in the column's.".into(),
        maps: vec![("From row to column".into(), map)],
        ..StateSection::default()
    }
}

fn comparison(candidates: &[Candidate]) -> StateSection {
    let header = ["States", "Log-likelihood", "Gain", "Free parameters", "BIC"].map(String::from).to_vec();
    let row = |(index, own): (usize, &Candidate)| {
        let before = index.checked_sub(1).map(|index| candidates[index].log_likelihood);
        let gain = before.map(|before| format!("{:.1}", own.log_likelihood - before)).unwrap_or_default();
        vec![
            own.states.to_string(),
            format!("{:.1}", own.log_likelihood),
            gain,
            own.free_parameters.to_string(),
            format!("{:.1}", own.bic),
        ]
    };
    StateSection {
        title: "Number of states".into(),
        text: "The model above has the lowest BIC. On a whole genome BIC nearly always favours more states, so look also for where the gain from one more levels off.".into(),
        table: [header].into_iter().chain(candidates.iter().enumerate().map(row)).collect(),
        ..StateSection::default()
    }
}
