//! A state as its author wrote it.

/// One state of a [`Model`](crate::Model). States refer to each other by index.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// Unique within the model.
    pub name: String,
    /// What output reports; states may share one.
    pub label: String,
    /// The probability of starting here.
    pub start: f64,
    /// Letter probabilities: one row, or at order k a row for each of the contexts in
    /// alphabetical order. Over numbers, the parameters of each track's family. Empty for a silent state.
    pub emit: Vec<f64>,
    /// `(state, probability)` for each transition.
    pub next: Vec<(usize, f64)>,
    /// The probability of stopping here.
    pub end: f64,
    /// Letters emitted on each visit before `next` and `end` apply.
    pub min_duration: usize,
    /// What training leaves alone.
    pub frozen: Vec<Part>,
    /// Dirichlet priors, as a pseudocount for each parameter of a part.
    pub priors: Vec<(Part, f64)>,
    /// Parts that training keeps equal, entry by entry, to all others under the same name.
    pub ties: Vec<(String, Part)>,
}

impl State {
    /// A silent state with no transitions, labelled by its name.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        let (frozen, priors, ties) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            label: name.clone(),
            name,
            start: 0.0,
            emit: Vec::new(),
            next: Vec::new(),
            end: 0.0,
            min_duration: 1,
            frozen,
            priors,
            ties,
        }
    }

    /// Whether the state emits nothing.
    pub fn is_silent(&self) -> bool {
        self.emit.is_empty()
    }

    /// How many earlier letters the emissions depend on, in an alphabet of `letters`.
    pub fn order(&self, letters: usize) -> usize {
        (self.emit.len() / letters).checked_ilog(letters).unwrap_or(0) as usize
    }
}

/// Some of a state's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// [`State::start`].
    Start,
    /// [`State::end`].
    End,
    /// All of [`State::next`].
    Next,
    /// The transition to one state.
    NextTo(usize),
    /// All of [`State::emit`].
    Emit,
    /// The row of one context.
    EmitAfter(usize),
    /// One entry of [`State::emit`].
    EmitEntry(usize),
    /// A track's parameters, or one of them: the entries of [`State::emit`] from the first to
    /// before the second.
    EmitRange(usize, usize),
}
