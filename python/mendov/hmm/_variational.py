"""The parent of the models fitted by variational Bayes (Beal 2003, chapter 3), and the categorical one."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from .._arrays import Reals
from ._categorical import OverSymbols
from ._conjugate import dirichlet_divergence, expected_logs
from ._estimator import STEP_HOOKS, Algorithm, Density, Estimator, Implementation, Samples, Shape, Statistics
from ._lattice import log_of
from ._settings import Seed, generator

_SUBNORM_HOOKS = ("_compute_subnorm_log_likelihood", "_compute_subnorm_likelihood")
_ENDINGS = ("posterior_", "prior_")
#: The logarithm of a probability that a float still holds in full.
_LEAST_LOG = -700
#: A random start can go far lower, to where the engine would rule out a state that a path needs.
_LEAST_USABLE_LOG = -1e12


def _shares(alphas: Reals) -> Reals:
    shares: Reals = alphas / alphas.sum(axis=-1, keepdims=True)
    return shares


class VariationalBaseHMM(Estimator):
    """Like `BaseHMM`, but `fit` finds a posterior distribution for each parameter.

    ``startprob_prior_`` and ``startprob_posterior_`` hold Dirichlet parameters, and ``startprob_`` is
    the posterior's mean, which all methods but `fit` use; likewise for ``transmat_``. A prior left at
    None is ``1 / n_components``. ``monitor_.history`` holds the lower bound on the evidence.

    A subclass also needs `_compute_subnorm_log_likelihood`, the expected log densities, and extends
    `_compute_lower_bound`.
    """

    startprob_posterior_: Any
    transmat_posterior_: Any
    _FIT_HOOKS = (*_SUBNORM_HOOKS, *STEP_HOOKS)
    #: The letter, the attribute and the statistic of each parameter that has a Dirichlet posterior.
    _DIRICHLETS: ClassVar[tuple[tuple[str, str, str], ...]] = (
        ("s", "startprob_", "start"),
        ("t", "transmat_", "trans"),
    )

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike | None = None,
        transmat_prior: ArrayLike | None = None,
        algorithm: Algorithm = "viterbi",
        random_state: Seed = None,
        n_iter: int = 100,
        tol: float = 1e-6,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip

    def _any_needs_init(self, code: str, *names: str) -> bool:
        return any(self._needs_init(code, f"{name}{end}") for name in names for end in _ENDINGS)

    def _init(self, X: Samples, lengths: Any = None) -> None:
        """Takes its random numbers in hmmlearn's order, so that a seed gives the same fit."""
        super()._init(X, lengths)
        states, rng = self.n_components, generator(self.random_state)
        alphas = np.full(states, 1 / states)
        if self._any_needs_init("s", "startprob_"):
            self.startprob_prior_ = self._prior("startprob_prior", (states,), 1 / states)
            sequences = 1 if lengths is None else np.count_nonzero(lengths)
            self._start_posterior("s", "startprob_", rng.dirichlet(alphas) * sequences)
        if self._any_needs_init("t", "transmat_"):
            self.transmat_prior_ = self._prior("transmat_prior", (states, states), 1 / states)
            self._start_posterior("t", "transmat_", rng.dirichlet(alphas, states) * (len(X) / states))

    def _start_posterior(self, code: str, name: str, drawn: Reals) -> None:
        # A draw can underflow to zero, which is no Dirichlet parameter.
        setattr(self, f"{name}posterior_", np.maximum(drawn, 1e-300))
        if code in self.params:
            setattr(self, name, _shares(drawn))

    def _check_pair(self, name: str, shape: Shape, above: float = 0) -> None:
        for attribute in (f"{name}prior_", f"{name}posterior_"):
            if not (self._finite(attribute, shape) > above).all():
                raise ValueError(f"{attribute} must be above {above}")

    def _check_dirichlet(self, name: str, shape: Shape) -> None:
        self._check_pair(name, shape)
        if not hasattr(self, name):
            setattr(self, name, _shares(getattr(self, f"{name}posterior_")))

    def _check_posteriors(self) -> None:
        self._check_dirichlet("startprob_", (self.n_components,))
        self._check_dirichlet("transmat_", (self.n_components, self.n_components))

    def _state_attributes(self) -> tuple[str, ...]:
        return (*super()._state_attributes(), *(name for name in vars(self) if name.endswith(_ENDINGS)))

    def _check(self) -> None:
        self._follow_labels()
        self._check_posteriors()
        super()._check()

    def _estep_begin(self) -> None:
        with np.errstate(under="ignore"):
            self.startprob_subnorm_ = np.exp(expected_logs(self.startprob_posterior_))
            self.transmat_subnorm_ = np.exp(expected_logs(self.transmat_posterior_))

    def _estep_chain(self) -> tuple[Reals, Reals]:
        return self.startprob_subnorm_, self.transmat_subnorm_

    def _estep_graph(self) -> _native.Graph:
        return _native.Graph.subnormalised(*self._estep_chain())

    def _estep_density(self) -> Density | None:
        return None

    def _estep_log_densities(self, X: Samples) -> Reals:
        return self._logs_from(_SUBNORM_HOOKS, X)

    def _compute_subnorm_log_likelihood(self, X: Samples) -> Reals:
        """Each row's log density under each state, averaged over the posterior."""
        if not self._is_replaced(["_compute_subnorm_likelihood"]):
            raise NotImplementedError("a subclass needs _compute_subnorm_log_likelihood")
        return log_of(self._compute_subnorm_likelihood(X))

    def _compute_subnorm_likelihood(self, X: Samples) -> Reals:
        return np.exp(self._compute_subnorm_log_likelihood(X))

    def _compute_lower_bound(self, curr_logprob: float) -> float:
        return curr_logprob - sum(
            dirichlet_divergence(getattr(self, f"{name}posterior_"), getattr(self, f"{name}prior_"))
            for _, name, _ in self._DIRICHLETS
        )

    def _do_mstep(self, stats: Statistics) -> None:
        for code, name, statistic in self._DIRICHLETS:
            if code in self.params:
                posterior = getattr(self, f"{name}prior_") + stats[statistic]
                setattr(self, f"{name}posterior_", posterior)
                setattr(self, name, _shares(posterior))


class VariationalCategoricalHMM(VariationalBaseHMM, OverSymbols):
    """`CategoricalHMM` fitted by variational Bayes, under which spare states fall out of use.

    ``emissionprob_`` (e) has a Dirichlet prior, by default ``1 / n_features``, and posterior.
    `VariationalBaseHMM` describes the rest.

    >>> model = mendov.vhmm.VariationalCategoricalHMM(2, random_state=1).fit([0, 1] * 50)
    >>> np.sort(model.emissionprob_[:, 0]).round(2)
    array([0.01, 0.99])
    """

    emissionprob_posterior_: Any
    _DIRICHLETS = (*VariationalBaseHMM._DIRICHLETS, ("e", "emissionprob_", "obs"))

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike | None = None,
        transmat_prior: ArrayLike | None = None,
        emissionprob_prior: ArrayLike | None = None,
        n_features: int | None = None,
        algorithm: Algorithm = "viterbi",
        random_state: Seed = None,
        n_iter: int = 100,
        tol: float = 1e-6,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: Implementation = "log",
    ) -> None:
        super().__init__(
            n_components, startprob_prior, transmat_prior,
            algorithm, random_state, n_iter, tol, verbose, params, init_params, implementation,
        )  # fmt: skip
        self.emissionprob_prior, self.n_features = emissionprob_prior, n_features

    def _init(self, X: Samples, lengths: Any = None) -> None:
        super()._init(X, lengths)
        shape = (self.n_components, self.n_features)
        is_drawn = self._needs_init("e", "emissionprob_posterior_")
        if is_drawn or not hasattr(self, "emissionprob_prior_"):
            self.emissionprob_prior_ = self._prior("emissionprob_prior", shape, 1 / self.n_features)
        if is_drawn:
            rng = generator(self.random_state)
            drawn = np.array([rng.dirichlet(alphas) for alphas in self.emissionprob_prior_])
            self._start_posterior("e", "emissionprob_", drawn * len(X) / self.n_components)

    def _check_posteriors(self) -> None:
        super()._check_posteriors()
        self._check_dirichlet("emissionprob_", self._by_feature("emissionprob_posterior_").shape)

    def _estep_begin(self) -> None:
        super()._estep_begin()
        self.emissionprob_log_subnorm_ = expected_logs(self.emissionprob_posterior_)

    def _compute_subnorm_log_likelihood(self, X: Samples) -> Reals:
        """Logarithms past the limit are drawn in towards it, and keep their order."""
        logs, limit = self.emissionprob_log_subnorm_.T, _LEAST_USABLE_LOG
        usable = np.where(logs < limit, limit * (1 + np.log(np.maximum(logs / limit, 1))), logs)
        return np.asarray(usable[X[:, 0].astype(np.intp)])

    def _estep_density(self) -> Density | None:
        """A random start can hold weights that only logarithms can express."""
        if self.emissionprob_log_subnorm_.min() < _LEAST_LOG:
            return None
        weights = np.exp(self.emissionprob_log_subnorm_)
        return Density("categorical", _shares(weights), offsets=np.log(weights.sum(axis=1)))

    def _take_statistics(self, stats: Statistics, positions: Reals, sums: Reals) -> None:
        stats["obs"] = sums
