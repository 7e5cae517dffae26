"""The same subclass, written on hmmlearn's class and on ours, gives the same results."""

import hmmlearn.base
import hmmlearn.hmm
import hmmlearn.vhmm
import mendov
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from test_estimators import CASES, LENGTHS, assert_same_fit, data, each, theirs


def waits(base):
    class Waits(base):
        """Exponential waiting times."""

        def __init__(self, n_components=1, random_state=None, implementation="log"):
            settings = {"params": "str", "init_params": "str", "implementation": implementation}
            super().__init__(n_components, random_state=random_state, **settings)

        def _get_n_fit_scalars_per_param(self):
            return {"s": self.n_components - 1, "t": self.n_components**2, "r": self.n_components}

        def _init(self, X, lengths=None):
            super()._init(X, lengths)
            if self._needs_init("r", "rates_"):
                self.rates_ = np.arange(1, self.n_components + 1) / X.mean()

        def _compute_likelihood(self, X):
            return self.rates_ * np.exp(-X * self.rates_)

        def _generate_sample_from_state(self, state, random_state):
            return [random_state.exponential(1 / self.rates_[state])]

        def _initialize_sufficient_statistics(self):
            return super()._initialize_sufficient_statistics() | {"n": 0, "time": 0}

        def _accumulate_sufficient_statistics(self, stats, X, lattice, posteriors, fwdlattice, bwdlattice):
            super()._accumulate_sufficient_statistics(stats, X, lattice, posteriors, fwdlattice, bwdlattice)
            stats["n"] += posteriors.sum(axis=0)
            stats["time"] += X[:, 0] @ posteriors
            self.seen_ = np.array([lattice, fwdlattice, bwdlattice[:], fwdlattice + bwdlattice.T.T])

        def _do_mstep(self, stats):
            super()._do_mstep(stats)
            self.rates_ = stats["n"] / stats["time"]

    return Waits


@pytest.mark.parametrize("implementation", ["log", "scaling"])
def test_a_family_of_ones_own(implementation):
    X = np.random.default_rng(0).exponential(np.repeat([1, 9, 1, 9], 100))[:, None]
    ours, peer = (
        waits(base.BaseHMM)(2, 1, implementation).fit(X, [249, 1, 150])
        for base in (mendov.base, hmmlearn.base)
    )
    assert_same_fit(ours, peer)
    for method in ("score", "predict", "predict_proba", "bic"):
        assert_allclose(getattr(ours, method)(X, [300, 100]), getattr(peer, method)(X, [300, 100]), 1e-8)
    assert_allclose(ours.sample(30)[0], peer.sample(30)[0])
    assert clone(ours).get_params() == peer.get_params()


@each([*CASES, ("CategoricalHMM", {})])
def test_a_built_in_family_with_its_hooks_replaced(name, settings):
    def tempered(base):
        class Tempered(base):
            def _compute_log_likelihood(self, X):
                return super()._compute_log_likelihood(X) * 0.7

            def _do_mstep(self, stats):
                stats["trans"] += 5
                if "post" in stats:
                    stats["post"] += 1
                super()._do_mstep(stats)

        return Tempered

    X = data(name)
    ours, peer = (
        tempered(cls)(3, n_iter=3, random_state=5, **settings).fit(X, LENGTHS)
        for cls in (getattr(mendov.hmm, name), theirs(name))
    )
    assert_same_fit(ours, peer, 1e-8)
    assert_allclose(ours.score(X, LENGTHS), peer.score(X, LENGTHS), 1e-9)


def test_a_missing_or_misshapen_density_is_named():
    model = mendov.base.BaseHMM(2)
    model.startprob_, model.transmat_ = [1, 0], np.eye(2)
    with pytest.raises(NotImplementedError, match="_compute_log_likelihood"):
        model.score([1.0, 2, 3])
    model._compute_log_likelihood = lambda X: np.zeros((2, 3))
    with pytest.raises(ValueError, match=r"must have shape \(3, 2\)"):
        model.score([1.0, 2, 3])
