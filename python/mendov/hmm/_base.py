"""The parent of the models that are fitted by maximum likelihood, or to the mode of a posterior."""

import math
import string
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Reals
from ._estimator import Algorithm, Estimator, Implementation, Samples, Statistics
from ._settings import Seed, generator

#: An expected count below this is none: dividing by it could overflow.
NEGLIGIBLE = 1e-150


def ratio(numerator: Any, denominator: Any, old: Any) -> Reals:
    """A new estimate, or the old one where there is no data for it."""
    has_data = denominator > NEGLIGIBLE
    with np.errstate(under="ignore"):
        return np.asarray(np.where(has_data, numerator / np.where(has_data, denominator, 1), old))


def dirichlet_mode(counts: Reals, prior: Reals | float, old: Reals, keeps_zeros: bool = False) -> Reals:
    weights = np.maximum(prior - 1 + counts, 0)
    if keeps_zeros:
        weights[old == 0] = 0
    return ratio(weights, weights.sum(axis=-1, keepdims=True), old)


class BaseHMM(Estimator):
    """A hidden Markov model with hmmlearn's interface, whose emissions a subclass defines.

    ``X`` has a row for each position, and holds the sequences end to end; ``lengths`` divides it. Set
    ``startprob_``, ``transmat_`` and the emission parameters, or `fit` them. Each has a letter, here
    s and t: ``params`` says which `fit` changes, and ``init_params`` which it first sets afresh. The
    priors of these two are Dirichlet parameters, as numbers or arrays. ``implementation`` changes no
    result: none underflows.

    A subclass needs `_compute_log_likelihood` or `_compute_likelihood`. To be fitted it extends
    `_init`, `_initialize_sufficient_statistics`, `_accumulate_sufficient_statistics` and `_do_mstep`.
    `sample` needs `_generate_sample_from_state`, and `aic` and `bic` `_get_n_fit_scalars_per_param`.

    Such a model holds a number for each position and state, as in hmmlearn. The forward and backward
    lattices are worked out, slowly, only if a method reads them. This one fits exponential waiting times:

    >>> class Waits(mendov.hmm.BaseHMM):
    ...     def _compute_log_likelihood(self, X):
    ...         return np.log(self.rates_) - X * self.rates_
    ...
    ...     def _initialize_sufficient_statistics(self):
    ...         return super()._initialize_sufficient_statistics() | {"events": 0, "time": 0}
    ...
    ...     def _accumulate_sufficient_statistics(self, stats, X, lattice, posteriors, *lattices):
    ...         super()._accumulate_sufficient_statistics(stats, X, lattice, posteriors, *lattices)
    ...         stats["events"] += posteriors.sum(axis=0)
    ...         stats["time"] += X[:, 0] @ posteriors
    ...
    ...     def _do_mstep(self, stats):
    ...         super()._do_mstep(stats)
    ...         self.rates_ = stats["events"] / stats["time"]
    >>> waits = np.random.default_rng(0).exponential(np.repeat([2.0, 0.2] * 100, 100))
    >>> model = Waits(n_components=2, n_iter=50, random_state=1)
    >>> model.rates_ = np.array([1.0, 2.0])
    >>> (1 / model.fit(waits).rates_).round(1)
    array([2. , 0.2])
    """

    #: Whether `fit` leaves a generator in place of a seed, as hmmlearn's class of the same name does.
    _KEEPS_GENERATOR: ClassVar[bool] = False

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        algorithm: Algorithm = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = string.ascii_letters,
        init_params: str = string.ascii_letters,
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip

    def get_stationary_distribution(self) -> Reals:
        """The long-run share of each state; if there are several such, that of the first class."""
        from ..chain import stationary

        self._follow_labels()
        transitions = self._read("transmat_", (self.n_components,) * 2)
        try:
            table = stationary(transitions)
        except ValueError as error:
            error.args = (str(error).replace("chain:", "transmat_:"),)
            raise
        shares = np.zeros(self.n_components)
        first = table["class"] == table["class"][0]
        shares[table["state"][first].astype(int) - 1] = table["probability"][first]
        return shares

    def aic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return -2 * self.score(X, lengths) + 2 * self._free_parameters()

    def bic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better."""
        return -2 * self.score(X, lengths) + math.log(len(self._samples(X))) * self._free_parameters()

    def _free_parameters(self) -> int:
        free = self._get_n_fit_scalars_per_param()
        if free is None:
            raise NotImplementedError("aic and bic need _get_n_fit_scalars_per_param")
        return sum(free.values())

    def _init(self, X: Samples, lengths: Any = None) -> None:
        """Takes its random numbers in hmmlearn's order, so that a seed gives the same fit."""
        super()._init(X, lengths)
        states, rng = self.n_components, generator(self.random_state)
        if self._needs_init("s", "startprob_"):
            self.startprob_ = rng.dirichlet(np.full(states, 1 / states))
        if self._needs_init("t", "transmat_"):
            self.transmat_ = rng.dirichlet(np.full(states, 1 / states), states)
        if self._KEEPS_GENERATOR:
            if isinstance(self.random_state, int | np.integer):
                # The emissions draw from the seed anew. This takes a tenth of the time of a new generator.
                rng.seed(self.random_state)
            self.random_state = rng

    def _do_mstep(self, stats: Statistics) -> None:
        for code, name, counts in ("s", "startprob_", stats["start"]), ("t", "transmat_", stats["trans"]):
            if code in self.params:
                prior = self._prior(f"{name}prior", counts.shape)
                setattr(self, name, dirichlet_mode(counts, prior, self._parameter(name), keeps_zeros=True))

    def _idle_states(self, stats: Statistics) -> list[int]:
        return [state for state, moves in enumerate(stats["trans"].sum(axis=1)) if moves == 0]
