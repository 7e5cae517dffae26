//! Models with names, labels, silent states and constraints, and their files.

mod check;
mod compile;
mod names;
mod parameters;
mod parse;
mod presets;
mod state;
mod tracks;
mod write;

use mendov_seq::{Alphabet, Symbols};
pub(crate) use parameters::Parameters;
pub use presets::{Shape, cpg_chains};
pub use state::{Part, State};
pub(crate) use tracks::{Slot, check as check_tracks, slots};

use crate::emissions::Contexts;
use crate::{Engine, Error, Family, Functions, Graph, Letters, Measurements, Numbers, Path, Track};
use compile::Compiled;

/// A hidden Markov model over an alphabet or over tracks of numbers, checked and ready to run.
///
/// The engine runs on the model's *emitting states*: silent states are removed, and where minimum
/// durations are short, a state is repeated for each step of its own. [`Model::owners`] leads back
/// to the states as written.
///
/// ```
/// use mendov_hmm::Model;
/// use mendov_seq::Sequences;
///
/// let model = Model::preset("promoter")?;
/// let records = Sequences::parse("GCAAATGC", model.alphabet())?;
/// assert!((model.log_likelihoods(records.iter())?[0] + 11.140251313).abs() < 1e-9);
/// assert_eq!(model.viterbi(records.iter())?[0].states, [0; 8]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model {
    alphabet: Alphabet,
    tracks: Vec<Track>,
    states: Vec<State>,
    pub(crate) compiled: Compiled,
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.alphabet == other.alphabet && self.tracks == other.tracks && self.states == other.states
    }
}

impl Model {
    /// The most numbers in the emission table: emitting states × letters × contexts.
    pub const MOST_EMISSIONS: usize = 1 << 25;
    /// The most transitions, after silent states are removed.
    pub const MOST_TRANSITIONS: usize = 1 << 24;
    /// The longest minimum duration.
    pub const LONGEST_DURATION: usize = 100_000_000;
    /// The most that the minimum durations of all states add up to.
    pub const MOST_DURATIONS: usize = 1_000_000_000;

    /// Checks the states, and normalises rows that are within 0.01 of one.
    pub fn new(alphabet: Alphabet, states: Vec<State>) -> Result<Self, Error> {
        Self::checked(alphabet, Vec::new(), states)
    }

    /// A model over numbers. Each state's `emit` has the parameters of every track's [`Family`].
    pub fn over_tracks(tracks: Vec<Track>, states: Vec<State>) -> Result<Self, Error> {
        if tracks.is_empty() {
            return Err(Error::invalid("a model over numbers needs a track"));
        }
        check_tracks(&tracks).map_err(Error::Invalid)?;
        Self::checked(no_letters(), tracks, states)
    }

    fn checked(alphabet: Alphabet, tracks: Vec<Track>, states: Vec<State>) -> Result<Self, Error> {
        let names: Vec<String> = states.iter().map(|state| state.name.clone()).collect();
        Self::build(alphabet, tracks, states).map_err(|fault| match fault.state {
            Some(state) => Error::invalid(format_args!("state {}: {}", names[state], fault.message)),
            None => Error::Invalid(fault.message),
        })
    }

    fn build(alphabet: Alphabet, tracks: Vec<Track>, mut states: Vec<State>) -> Result<Self, check::Fault> {
        check::check(&alphabet, &tracks, &mut states)?;
        let expand = compile::has_short_durations(&states)
            && check::check_size(&alphabet, &states, compile::copies(&states)).is_ok();
        Ok(Self { compiled: Compiled::new(&states, expand)?, alphabet, tracks, states })
    }

    /// The same model with an emitting state for each step of every minimum duration, as
    /// [`textbook`](crate::textbook) needs. Fails if those are too many.
    pub fn expanded(&self) -> Result<Self, Error> {
        let compiled = check::check_size(&self.alphabet, &self.states, compile::copies(&self.states))
            .and_then(|()| Compiled::new(&self.states, true))
            .map_err(|fault| {
                Error::invalid(format_args!(
                    "with a state for each step of a min_duration, {}",
                    fault.message
                ))
            })?;
        Ok(Self { compiled, ..self.clone() })
    }

    /// The same model with one emitting state for each that is written, however short its duration.
    pub fn delayed(&self) -> Result<Self, Error> {
        let compiled = Compiled::new(&self.states, false).map_err(|fault| Error::Invalid(fault.message))?;
        Ok(Self { compiled, ..self.clone() })
    }

    /// The tracks of a model over numbers; none for one over letters.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// The columns of all tracks, in the order that [`Numbers`] must have them.
    pub fn columns(&self) -> impl Iterator<Item = &str> + Clone {
        self.tracks.iter().flat_map(|track| &track.columns).map(String::as_str)
    }

    pub(crate) fn families(&self) -> impl Iterator<Item = Family> {
        self.tracks.iter().map(|track| track.family)
    }

    /// Numbers under this model's families, as input for an [`Engine`].
    pub fn measurements<'a>(&self, numbers: &'a Numbers<'a>) -> Result<Measurements<'a>, Error> {
        if self.tracks.is_empty() {
            return Err(Error::invalid("this model is over letters, and the data are numbers"));
        }
        let parameters: Vec<f64> =
            self.owners().iter().flat_map(|&state| &self.states[state].emit).copied().collect();
        Measurements::new(numbers, &self.families().collect::<Vec<_>>(), &parameters)
    }

    /// The symbols that the model emits. For a model over numbers it is a placeholder.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The states as written.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// The highest order of any state's emissions.
    pub fn order(&self) -> usize {
        self.states.iter().map(|state| state.order(self.alphabet.len())).max().unwrap_or(0)
    }

    /// Whether a sequence can only stop through some state's `end`.
    pub fn has_end(&self) -> bool {
        self.states.iter().any(|state| state.end > 0.0)
    }

    /// The distinct labels of the states that emit, in order of first use.
    pub fn labels(&self) -> &[String] {
        &self.compiled.labels
    }

    /// The index of a label in [`Model::labels`], or an error that lists them.
    pub fn label(&self, name: &str) -> Result<usize, Error> {
        let labels = self.labels().iter().map(String::as_str);
        labels
            .clone()
            .position(|label| label == name)
            .ok_or_else(|| Error::Invalid(names::unknown("label", name, labels)))
    }

    /// The index of a state in [`Model::states`], or an error that lists them.
    pub fn state(&self, name: &str) -> Result<usize, Error> {
        let all = self.states.iter().map(|state| state.name.as_str());
        all.clone()
            .position(|state| state == name)
            .ok_or_else(|| Error::Invalid(names::unknown("state", name, all)))
    }

    /// For each emitting state, its index in [`Model::states`].
    pub fn owners(&self) -> &[usize] {
        &self.compiled.owners
    }

    /// For each emitting state, the index of its label.
    pub fn state_labels(&self) -> &[usize] {
        &self.compiled.state_labels
    }

    /// The transitions between emitting states, summed over the routes through silent states.
    pub fn graph(&self) -> &Graph {
        &self.compiled.graph
    }

    /// The same with only the best route through silent states, as the best paths need.
    pub fn best_routes(&self) -> &Graph {
        self.compiled.best_routes.as_ref().unwrap_or(&self.compiled.graph)
    }

    fn refuse_numbers(&self) -> Result<(), Error> {
        if self.tracks.is_empty() {
            Ok(())
        } else {
            Err(Error::invalid("this model is over numbers, and the data are letters"))
        }
    }

    pub(crate) fn contexts(&self) -> Contexts {
        Contexts { letters: self.alphabet.len(), order: self.order() }
    }

    /// Sequences of this model's alphabet as input for an [`Engine`].
    pub fn letters<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Symbols<'a>>>,
    ) -> Result<Letters<'a>, Error> {
        self.refuse_numbers()?;
        Letters::new(sequences.into_iter().map(Into::into).collect(), self)
    }

    /// The natural logarithm of each sequence's probability; minus infinity if it is impossible.
    pub fn log_likelihoods<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Symbols<'a>>>,
    ) -> Result<Vec<f64>, Error> {
        Ok(Engine::new(self.graph(), &self.letters(sequences)?)?.log_likelihoods())
    }

    /// The most probable path through each sequence, in indices of [`Model::states`].
    pub fn viterbi<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Symbols<'a>>>,
    ) -> Result<Vec<Path>, Error> {
        let mut paths = Engine::new(self.best_routes(), &self.letters(sequences)?)?.viterbi()?;
        if self.owners().iter().copied().ne(0..self.owners().len()) {
            paths
                .iter_mut()
                .flat_map(|path| &mut path.states)
                .for_each(|state| *state = self.owners()[*state as usize] as u16);
        }
        Ok(paths)
    }

    /// For each sequence, the posterior of each of [`Model::labels`], position by position.
    pub fn posterior<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Symbols<'a>>>,
    ) -> Result<Vec<Vec<f64>>, Error> {
        Engine::new(self.graph(), &self.letters(sequences)?)?
            .posterior(&Functions::groups(self.state_labels()))
    }

    /// The function that is one on the states of a label and zero elsewhere.
    pub fn indicator(&self, label: usize) -> Functions {
        let values: Vec<f64> = self.state_labels().iter().map(|&own| f64::from(own == label)).collect();
        Functions::one(&values).expect("zero and one are valid")
    }
}

fn no_letters() -> Alphabet {
    Alphabet::new(["number"]).expect("one word is an alphabet")
}
