//! The draws of one file.

use super::{Program, Selection};

/// The chains of one file, with their burn-in.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// As errors show it.
    pub file: String,
    /// Of every column, chosen or not.
    pub(super) headings: Vec<String>,
    /// Of the parameters.
    pub names: Vec<String>,
    /// Row after row. A missing draw is NaN.
    pub chains: Vec<Vec<f64>>,
    /// How many rows were left out because the file marks them as no draws.
    pub warm_up: usize,
    /// None for a plain table.
    pub program: Option<&'static Program>,
    /// What the user should know about the file.
    pub warnings: Vec<String>,
}

impl Log {
    /// Each chain holds one draw after another, with a number for each name.
    pub fn new(file: &str, names: Vec<String>, chains: Vec<Vec<f64>>) -> Self {
        Self { file: file.into(), headings: names.clone(), names, chains, ..Self::default() }
    }

    /// Keeps the parameters that were asked for.
    pub fn select(mut self, selection: &Selection) -> Self {
        let chosen: Vec<usize> = (0..self.names.len()).filter(|&k| selection.takes(&self.names[k])).collect();
        self.keep(&chosen);
        self
    }

    /// Keeps these parameters, in this order.
    pub fn keep(&mut self, parameters: &[usize]) {
        let width = self.names.len();
        if parameters.iter().copied().eq(0..width) {
            return;
        }
        for chain in &mut self.chains {
            *chain = chain.chunks_exact(width).flat_map(|row| parameters.iter().map(|&k| row[k])).collect();
        }
        self.names = parameters.iter().map(|&k| self.names[k].clone()).collect();
    }

    /// One parameter along each chain.
    pub(super) fn traces(&self, k: usize) -> impl Iterator<Item = impl Iterator<Item = f64> + Clone> {
        self.chains.iter().map(move |chain| chain.iter().copied().skip(k).step_by(self.names.len()))
    }
}
