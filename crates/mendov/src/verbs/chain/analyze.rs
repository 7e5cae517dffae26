//! The structure of a chain, and its picture.

use mendov_chain::{Analysis, Chain};
use mendov_io::Result;

use super::Solved;
use crate::verbs::{Canvas, Report, counted};

/// Analyses the chain, and draws its states coloured by class.
pub fn run(chain: &Chain, plot: &mut Canvas) -> Result<(Analysis, Report<Solved>)> {
    let analysis = chain.analyze()?;
    let node = |state: usize| {
        let class = &analysis.classes.all[analysis.classes.of_state[state]];
        (chain.name(state).into_owned(), format!("{} ({})", chain.class_name(class), class.kind()))
    };
    plot.draw_diagram(chain.size(), node, chain.matrix().entries())?;
    Ok((analysis, Solved::report(chain, format!("analysed {}", counted(chain.size(), "state")), [])))
}
