"""A stand-in for ``hmmlearn.hmm.CategoricalHMM``."""

import logging
import math
import sys
from collections import deque
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arrays, _labels, _native
from .._arrays import Reals

#: The letter in ``params``, the engine's name and the attribute of each matrix.
_PARTS = (
    ("s", "start", "startprob_"),
    ("t", "transitions", "transmat_"),
    ("e", "emissions", "emissionprob_"),
)
_SETTINGS = (
    "algorithm emissionprob_prior implementation init_params n_components n_features n_iter params "
    "random_state startprob_prior tol transmat_prior verbose"
).split()
#: States × symbols, as for a model file.
_MOST_EMISSIONS = 1 << 25
#: hmmlearn warns through logging too, so the same filters and test settings apply.
_log = logging.getLogger(__name__)


class ConvergenceMonitor:
    """Keeps the log-likelihood before each iteration in ``history``, and says when to stop.

    >>> model = mendov.hmm.CategoricalHMM(2, n_iter=3, tol=-np.inf, random_state=1).fit([0, 1, 1, 0, 1])
    >>> len(model.monitor_.history), model.monitor_.converged
    (3, True)
    """

    def __init__(self, tol: float, n_iter: int, verbose: bool) -> None:
        self.tol, self.n_iter, self.verbose = tol, n_iter, verbose
        self.history: deque[float] = deque()
        self.iter = 0

    def _reset(self) -> None:
        self.history.clear()
        self.iter = 0

    def report(self, log_prob: float) -> None:
        """Notes one iteration, and with ``verbose`` prints it."""
        gain = log_prob - self.history[-1] if self.history else math.nan
        self.history.append(log_prob)
        self.iter += 1
        if self.verbose:
            print(f"{self.iter:10d} {log_prob:16.8f} {gain:+16.8f}", file=sys.stderr)

    @property
    def converged(self) -> bool:
        """Whether the last gain was below ``tol`` or, as in hmmlearn, the iterations have run out."""
        has_settled = len(self.history) > 1 and self.history[-1] - self.history[-2] < self.tol
        return has_settled or self.iter == self.n_iter

    def __repr__(self) -> str:
        return f"ConvergenceMonitor(iter={self.iter}, n_iter={self.n_iter}, history={list(self.history)})"


def _random_state(given: Any) -> "np.random.RandomState":
    if isinstance(given, np.random.RandomState):
        return given
    if given is None or given is np.random:
        # The state that np.random.seed sets.
        return np.random.mtrand._rand
    return np.random.RandomState(_arrays.whole("random_state", given, 0, 2**32 - 1))


def _not_fitted(name: str) -> Exception:
    message = f"{name} is not set; call fit, or set it yourself"
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return ValueError(message)
    return NotFittedError(message)  # type: ignore[no-any-return]


class CategoricalHMM:
    """A hidden Markov model over the symbols 0 to ``n_features - 1``, with hmmlearn's interface.

    ``X`` has shape (n, 1) or (n,), and holds the sequences end to end; ``lengths`` divides it. The
    parameters are ``startprob_``, ``transmat_`` and ``emissionprob_``: set them, or `fit` them.
    ``params`` says which of the three (s, t, e) `fit` changes, and ``init_params`` which it first
    draws from ``random_state``. The priors are Dirichlet parameters, as numbers or arrays.
    ``implementation`` changes nothing: results never underflow.

    >>> model = mendov.hmm.CategoricalHMM(n_components=2)
    >>> model.startprob_ = [0.6, 0.4]
    >>> model.transmat_ = [[0.7, 0.3], [0.4, 0.6]]
    >>> model.emissionprob_ = [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]
    >>> model.predict([[0], [1], [2]])
    array([1, 0, 0])
    """

    startprob_: Any
    transmat_: Any
    emissionprob_: Any
    #: The engine's form of the parameters, kept for as long as they stay the same.
    _compiled: _native.Categorical | None = None

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
        algorithm: Literal["viterbi", "map"] = "viterbi",
        random_state: "int | np.random.RandomState | None" = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: Literal["log", "scaling"] = "log",
    ) -> None:
        self.n_components, self.n_features = n_components, n_features
        self.startprob_prior, self.transmat_prior = startprob_prior, transmat_prior
        self.emissionprob_prior = emissionprob_prior
        self.algorithm, self.implementation, self.random_state = algorithm, implementation, random_state
        self.n_iter, self.tol, self.verbose = n_iter, tol, verbose
        self.params, self.init_params = params, init_params
        self.monitor_ = ConvergenceMonitor(tol, n_iter, verbose)
        self._monitored = (tol, n_iter, verbose)

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of all sequences together; ``-inf`` if one is impossible."""
        return self._check().score(self._observed(X, lengths))

    def score_samples(self, X: ArrayLike, lengths: ArrayLike | None = None) -> tuple[float, Reals]:
        """What `score` and `predict_proba` give."""
        model, data = self._check(), self._observed(X, lengths)
        return model.score(data), model.posterior(data).reshape(-1, self.n_components)

    def predict_proba(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Reals:
        """Each state's posterior, of shape (n, n_components)."""
        return self._check().posterior(self._observed(X, lengths)).reshape(-1, self.n_components)

    def decode(
        self,
        X: ArrayLike,
        lengths: ArrayLike | None = None,
        algorithm: Literal["viterbi", "map"] | None = None,
    ) -> tuple[float, NDArray[np.int64]]:
        """The most probable path's log-probability, and its states.

        With ``"map"`` they are each position's most probable state, and the number is, as in
        hmmlearn, the sum of those states' posteriors.
        """
        algorithm = algorithm or self.algorithm
        if algorithm == "viterbi":
            return self._check().viterbi(self._observed(X, lengths))
        if algorithm != "map":
            raise ValueError(f"algorithm is {algorithm!r}; use viterbi or map")
        posterior = self.predict_proba(X, lengths)
        states = posterior.argmax(axis=1)
        return float(np.take_along_axis(posterior, states[:, None], axis=1).sum()), states

    def predict(self, X: ArrayLike, lengths: ArrayLike | None = None) -> NDArray[np.int64]:
        """The states that `decode` gives."""
        return self.decode(X, lengths)[1]

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> "CategoricalHMM":
        """Up to ``n_iter`` steps of Baum-Welch. After Ctrl-C the model holds the last whole step."""
        if self.implementation not in ("log", "scaling"):
            raise ValueError(f"implementation is {self.implementation!r}; use log or scaling")
        if not set(self.params) <= set("ste"):
            raise ValueError(f"params is {self.params!r}; use any of the letters s, t and e")
        steps, X = _arrays.whole("n_iter", self.n_iter), _arrays.symbols("X", X)
        self._check_and_set_n_features(X)
        data = self._observed(X, lengths)
        self._draw_parameters()
        model, priors = self._check(), [self._prior(code, name) for code, _, name in _PARTS]
        if self._monitored != (settings := (self.tol, self.n_iter, self.verbose)):
            self.monitor_.tol, self.monitor_.n_iter, self.monitor_.verbose = self._monitored = settings
        self.monitor_._reset()
        for _ in range(steps):
            log_likelihood, model = model.step(data, priors)
            for (_, _, name), prior, values in zip(_PARTS, priors, model.parameters(), strict=True):
                if prior is not None:
                    setattr(self, name, values.reshape(prior.shape))
            self.monitor_.report(log_likelihood)
            if self.monitor_.converged:
                break
        return self

    def sample(
        self,
        n_samples: int = 1,
        random_state: "int | np.random.RandomState | None" = None,
        currstate: int | None = None,
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Draws ``X`` and its states, the first of which is ``currstate`` if that is given."""
        model, count = self._check(), 2 * _arrays.whole("n_samples", n_samples, 1)
        first = None if currstate is None else _arrays.whole("currstate", currstate, 0, self.n_components - 1)
        rng = _random_state(self.random_state if random_state is None else random_state)
        states, symbols = model.walk(first, rng.random_sample(count - (first is not None)))
        return symbols[:, None], states

    def get_stationary_distribution(self) -> Reals:
        """The long-run share of each state; if there are several such, that of the first class."""
        from ..chain import stationary

        self._follow_labels()
        try:
            table = stationary(self._parameter("transmat_", (self.n_components,) * 2))
        except ValueError as error:
            error.args = (str(error).replace("chain:", "transmat_:"),)
            raise
        shares = np.zeros(self.n_components)
        first = table["class"] == table["class"][0]
        shares[table["state"][first].astype(int) - 1] = table["probability"][first]
        return shares

    def aic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return -2 * self.score(X, lengths) + 2 * sum(self._get_n_fit_scalars_per_param().values())

    def bic(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better."""
        return -2 * self.score(X, lengths) + math.log(np.size(X)) * sum(
            self._get_n_fit_scalars_per_param().values()
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, as scikit-learn's ``clone`` and searches need them."""
        return {name: getattr(self, name) for name in _SETTINGS}

    def set_params(self, **params: Any) -> "CategoricalHMM":
        """Changes some of the constructor's arguments."""
        for name, value in params.items():
            if name not in _SETTINGS:
                raise ValueError(f"there is no parameter {name!r}; there are {', '.join(_SETTINGS)}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for _, _, name in _PARTS)

    def __repr__(self) -> str:
        usual = CategoricalHMM().get_params()
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(usual[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled"}

    def _parameter(self, name: str, shape: tuple[int | None, ...] | None = None) -> Reals:
        if not hasattr(self, name):
            raise _not_fitted(name)
        return _arrays.reals(name, getattr(self, name), shape)

    def _follow_labels(self) -> None:
        """Puts the states of pandas parameters in one order, and symbols that are codes in theirs."""
        given = {name: getattr(self, name, None) for _, _, name in _PARTS}
        if not any(map(_labels.is_pandas, given.values())):
            return
        axes = [(True,), (True, True), (True, False)]
        values = _labels.by_state(*zip(given, given.values(), axes, strict=True))
        if _labels.is_pandas(values[2], 2) and set(values[2].columns) == set(range(values[2].shape[1])):
            values[2] = values[2].sort_index(axis=1)
        vars(self).update(
            (name, value) for name, value in zip(given, values, strict=True) if value is not None
        )

    def _observed(self, X: ArrayLike, lengths: ArrayLike | None) -> _native.Observations:
        codes = _arrays.symbols("X", X)
        if codes.size == 0:
            raise ValueError("X is empty")
        return _native.Observations("X", codes, self.n_features or 0, _arrays.lengths(lengths))

    def _prior(self, code: str, name: str) -> Reals | None:
        if code not in self.params:
            return None
        given = _arrays.reals(f"{name}prior", getattr(self, f"{name}prior"))
        prior = np.empty(getattr(self, name).shape)
        try:
            prior[...] = given
        except ValueError:
            raise ValueError(f"{name}prior must be a number or have shape {prior.shape}") from None
        if not np.isfinite(given).all():
            raise ValueError(f"{name}prior must be finite")
        return prior

    def _draw_parameters(self) -> None:
        """Takes its random numbers in hmmlearn's order, so that a seed gives the same fit."""
        states, symbols = (
            _arrays.whole("n_components", self.n_components, 1, 1 << 14),
            int(self.n_features or 0),
        )
        if states * symbols > _MOST_EMISSIONS:
            raise ValueError(
                f"n_components × n_features, or × the largest of X, may be at most {_MOST_EMISSIONS}"
            )
        for code, _, name in _PARTS:
            if code in self.init_params and hasattr(self, name):
                _log.warning("%r is set, but will be overwritten because 'init_params' holds %r", name, code)
        wanted = {code for code, _, name in _PARTS if code in self.init_params or not hasattr(self, name)}
        alphas, rng = (
            np.full(states, 1 / states),
            _random_state(self.random_state) if wanted - {"e"} else None,
        )
        if rng and "s" in wanted:
            self.startprob_ = rng.dirichlet(alphas)
        if rng and "t" in wanted:
            self.transmat_ = rng.dirichlet(alphas, states)
        if isinstance(self.random_state, int) and rng:
            # Seeding again takes a tenth of the time of making a new state.
            rng.seed(self.random_state)
            self.random_state = rng
        self.random_state = _random_state(self.random_state)
        if "e" in wanted:
            weights = self.random_state.random_sample((states, symbols))
            self.emissionprob_ = weights / weights.sum(axis=1, keepdims=True)

    # hmmlearn's tests, and programs that go further than its manual, call the methods below.

    def _check(self) -> _native.Categorical:
        states = _arrays.whole("n_components", self.n_components, 1)
        self._follow_labels()
        self.startprob_ = self._parameter("startprob_", (states,))
        self.transmat_ = self._parameter("transmat_", (states, states))
        if states == 1:
            self.emissionprob_ = np.atleast_2d(self._parameter("emissionprob_"))
        self.emissionprob_ = self._parameter("emissionprob_", (states, self.n_features))
        self.n_features = self.emissionprob_.shape[1]
        model, matrices = self._compiled, (self.startprob_, self.transmat_, self.emissionprob_)
        if model is None or not model.has(*matrices):
            try:
                model = self._compiled = _native.Categorical(*matrices)
            except ValueError as error:
                part, problem = str(error).split(" ", 1)
                raise ValueError(
                    f"{next(name for _, own, name in _PARTS if own == part)} {problem}"
                ) from None
        return model

    def _check_and_set_n_features(self, X: ArrayLike) -> None:
        codes = _arrays.symbols("X", X)
        if self.n_features is not None:
            _arrays.whole("n_features", self.n_features, 1)
        if codes.size == 0:
            raise ValueError("X is empty")
        if codes.dtype.kind == "i" and codes.min() < 0:
            place = int(np.argmax(codes < 0))
            raise ValueError(f"X has {codes[place]} at position {place}, but symbols cannot be negative")
        count = int(codes.max()) + 1 if self.n_features is None else self.n_features
        _native.Observations("X", codes, min(max(count, 1), _MOST_EMISSIONS), None)
        self.n_features = count

    def _init(self, X: ArrayLike, lengths: ArrayLike | None = None) -> None:
        self._check_and_set_n_features(X)
        self._draw_parameters()

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        states, symbols = self.n_components, self.n_features or 1
        return {"s": states - 1, "t": states * (states - 1), "e": states * (symbols - 1)}
