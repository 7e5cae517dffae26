//! Sequences drawn from a chain.

use mendov_chain::Predictor;
use mendov_io::{Error, Result};
use mendov_prob::random::{cumulative, draw, stream};

use super::Start;
use crate::options::{self, Options as _};
use crate::verbs::drawn::SequenceWriter;
use crate::verbs::{Processed, Report, SequenceSink};

/// What to draw.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The length of each sequence, counting its first state
    #[option(required, range = 0..=1e11)]
    pub length: usize,
    /// How many sequences to draw
    #[option(default = 1, range = 1..)]
    pub count: u32,
    /// Where to start: a state, uniform, a list such as sun=0.2,rain=0.8, or a probability for each state;
    /// by default the stationary distribution
    #[option(hyphens)]
    pub start: Option<Start>,
    /// Seed for every random choice
    #[option(default = 1)]
    pub seed: u64,
}

/// Draws sequences, named 1, 2 and so on.
pub fn run(
    predictor: &Predictor,
    options: &Options,
    sequences: &mut SequenceSink,
) -> Result<Report<Processed>> {
    const PIECE: usize = 1 << 16;
    options.check()?;
    let (sums, sampler) = (cumulative(start_of(predictor, options.start.as_ref())?), predictor.sampler());
    let mut sequences = SequenceWriter::new(sequences, predictor.alphabet(), options.length <= 1);
    for record in 1..=options.count {
        let mut rng = stream(options.seed, record.into());
        let mut letters = sampler(draw(&sums, &mut rng), rng).take(options.length);
        sequences.record(|sequence| {
            (0..options.length.div_ceil(PIECE))
                .try_for_each(|_| sequence.write(&letters.by_ref().take(PIECE).collect::<Vec<_>>()))
        })?;
    }
    Ok(Report::new(sequences.drawn))
}

/// By default, the long-run shares from an even start.
fn start_of(predictor: &Predictor, start: Option<&Start>) -> Result<Vec<f64>> {
    let (chain, alphabet) = (predictor.chain()?, predictor.alphabet());
    let Some(start) = start else {
        let limit = chain.limit(&chain.classes(), &vec![1.0 / chain.size() as f64; chain.size()]);
        return Ok(limit.map_err(|error| Error::new(format_args!("{error}; give `start`")))?.to_f64());
    };
    // A state may also be spelt as in the sequences, with _ for a space.
    let symbol = |name: &str| alphabet.symbols().get(alphabet.code(name)? as usize);
    start.distribution(chain.size(), &|name| chain.state(symbol(name).map_or(name, String::as_str)))
}
