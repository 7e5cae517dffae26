"""The engine on a caller's own emission log-likelihoods."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from .. import _arrays, _labels, _native
from .._arrays import Reals
from ._model import Path


class ExpectedCounts(NamedTuple):
    """The expected uses of each start, transition and end, summed over the sequences."""

    log_likelihood: float
    #: Sequences that start in each state.
    start: Reals
    #: Uses of each transition, from row to column.
    transitions: Reals
    #: Sequences that end in each state.
    end: Reals


class Inference:
    """Likelihoods, paths and posteriors for any family of emissions, from its log-likelihoods.

    ``log_likelihoods`` has shape (positions, states), and holds the natural logarithm of each
    observation's density under each state; ``-inf`` rules a state out, and so does a value 1e16 or
    more below the best of its row. Several sequences lie end to end, with their ``lengths``.

    >>> x = np.array([0.1, -0.3, 5.2, 4.9])
    >>> logs = -0.5 * (x[:, None] - [0, 5]) ** 2
    >>> inference = mendov.hmm.Inference([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], logs)
    >>> inference.viterbi().states
    array([0, 0, 1, 1], dtype=uint16)
    >>> inference.expected_counts().transitions.round(2)
    array([[1., 1.],
           [0., 1.]])

    This is Baum-Welch for Poisson counts:

    >>> counts = np.random.default_rng(0).poisson(np.repeat([2.0, 9.0] * 500, 20))
    >>> start, moves, rates = np.full(2, 0.5), np.full((2, 2), 0.5), np.array([1.0, 5.0])
    >>> for _ in range(20):
    ...     inference = mendov.hmm.Inference(start, moves, counts[:, None] * np.log(rates) - rates)
    ...     expected, posterior = inference.expected_counts(), inference.posterior()
    ...     start = expected.start / expected.start.sum()
    ...     moves = expected.transitions / expected.transitions.sum(axis=1, keepdims=True)
    ...     rates = counts @ posterior / posterior.sum(axis=0)
    >>> rates.round(1), moves[0].round(2)
    (array([2., 9.]), array([0.95, 0.05]))
    """

    def __init__(
        self,
        start: ArrayLike,
        transitions: ArrayLike,
        log_likelihoods: ArrayLike,
        lengths: ArrayLike | None = None,
    ) -> None:
        start, transitions, log_likelihoods = _labels.by_state(
            ("start", start, (True,)),
            ("transitions", transitions, (True, True)),
            ("log_likelihoods", log_likelihoods, (False, True)),
        )
        start = _arrays.reals("start", start, (None,))
        self._states = states = len(start)
        # Copies, since the caller may change the arrays before this is pickled.
        self._arguments = (
            start.copy(),
            _arrays.reals("transitions", transitions, (states, states)).copy(),
            _arrays.reals("log_likelihoods", log_likelihoods, (None, states)).copy(),
            _arrays.lengths(lengths),
        )
        self._graph = _native.Graph(*self._arguments[:2])
        self._data = _native.Emissions.of_logs("log_likelihoods", *self._arguments[2:])
        self._data.check()

    def log_likelihoods(self) -> Reals:
        """The log-likelihood of each sequence; ``-inf`` if it is impossible."""
        return self._graph.log_likelihoods(self._data)

    def log_likelihood(self) -> float:
        """The log-likelihood of all sequences together."""
        return float(self.log_likelihoods().sum())

    def viterbi(self) -> Path:
        """The most probable paths end to end, and the sum of their log-probabilities."""
        log_probability, states = self._graph.narrow_viterbi(self._data)
        return Path(states, log_probability)

    def posterior(self) -> Reals:
        """Each state's posterior at each position, of shape (positions, states)."""
        return self._graph.posterior(self._data).reshape(-1, self._states)

    def expected_counts(self) -> ExpectedCounts:
        """How often each start, transition and end is expected to be used."""
        log_likelihood, (start, transitions, end, _) = self._graph.counts(self._data)
        return ExpectedCounts(log_likelihood, start, transitions.reshape(self._states, -1), end)

    def __reduce__(self) -> tuple[object, ...]:
        return Inference, self._arguments
