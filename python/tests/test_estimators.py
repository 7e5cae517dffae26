"""The classes over numbers, and the variational ones, against hmmlearn's."""

import inspect
import pickle
import sys
import tracemalloc

import hmmlearn.base
import hmmlearn.hmm
import hmmlearn.vhmm
import numpy as np
import pandas as pd
import pytest
from mendov import hmm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

TYPES = ["spherical", "diag", "full", "tied"]
CASES = [
    *(("GaussianHMM", {"covariance_type": kind}) for kind in TYPES),
    *(("GMMHMM", {"covariance_type": kind, "n_mix": 2}) for kind in TYPES),
    ("GMMHMM", {}),
    ("PoissonHMM", {}),
    ("MultinomialHMM", {"n_trials": 12}),
    ("VariationalCategoricalHMM", {}),
    *(("VariationalGaussianHMM", {"covariance_type": kind}) for kind in TYPES),
]
CHAIN = {"startprob_prior": 2, "transmat_prior": np.eye(3) * 4 + 1.5}
MEANS = {"means_prior": np.array([1.0, 2, 3]), "means_weight": 2.5}
WITH_PRIORS = [
    *(("GaussianHMM", {"covariance_type": kind, "covars_weight": 6, **MEANS, **CHAIN}) for kind in TYPES),
    *(
        ("GMMHMM", {"covariance_type": kind, "n_mix": 2, "weights_prior": 3, **MEANS, **spreads})
        for kind in TYPES
        for spreads in [{"covars_weight": 4, "covars_prior": np.eye(3) if kind in ("full", "tied") else 2}]
    ),
    ("PoissonHMM", {"lambdas_prior": 30, "lambdas_weight": 5, **CHAIN}),
    ("VariationalCategoricalHMM", {"emissionprob_prior": 2, **CHAIN}),
    ("VariationalGaussianHMM", {"beta_prior": [2, 3, 4], "dof_prior": [5, 6, 7], **CHAIN}),
    ("GaussianHMM", {"params": "tm"}),
    ("GMMHMM", {"params": "cw", "n_mix": 2}),
]
LENGTHS = [900, 1, 60, 2039]


def each(cases):
    names = [f"{name}-{'-'.join(settings)}-{settings.get('covariance_type')}" for name, settings in cases]
    return pytest.mark.parametrize("name, settings", cases, ids=names)


def theirs(name):
    return getattr(hmmlearn.vhmm if name.startswith("Variational") else hmmlearn.hmm, name)


def data(name, columns=3, rows=3000):
    rng = np.random.default_rng(1)
    states = np.repeat(rng.integers(3, size=rows // 10), 10)
    if name == "PoissonHMM":
        return rng.poisson(rng.uniform(1, 12, (3, columns))[states])
    shares = rng.dirichlet(np.ones(columns + 1), 3)[states]
    if name == "MultinomialHMM":
        return rng.multinomial(12, shares)
    if "Categorical" in name:
        return rng.multinomial(1, shares).argmax(axis=1)[:, None]
    noise = rng.normal(size=(rows, columns)) @ (np.eye(columns) + 0.3)
    return rng.normal(0, 3, (3, columns))[states] + noise


def assert_same_fit(ours, peer, tolerance=1e-9):
    assert_allclose(ours.monitor_.history, peer.monitor_.history, tolerance)
    for attribute, expected in vars(peer).items():
        if attribute.endswith("_") and attribute != "monitor_":
            if attribute == "_covars_" and peer.covariance_type == "spherical":
                expected = expected.reshape(len(expected), -1)[:, 0]
            assert_allclose(getattr(ours, attribute), expected, tolerance, tolerance / 100, err_msg=attribute)


@each(CASES)
@pytest.mark.parametrize("states, columns", [(1, 2), (2, 1), (9, 4)])
def test_a_pass_and_every_method_agree_with_hmmlearn(name, settings, states, columns):
    X = data(name, columns)
    ours, peer = (
        cls(states, n_iter=1, random_state=3, **settings).fit(X, LENGTHS)
        for cls in (getattr(hmm, name), theirs(name))
    )
    assert_same_fit(ours, peer)
    assert_allclose(ours.score(X, LENGTHS), peer.score(X, LENGTHS), 1e-9)
    assert_allclose(ours.predict_proba(X, LENGTHS), peer.predict_proba(X, LENGTHS), 0, 1e-9)
    for algorithm in ("viterbi", "map"):
        (score, path), expected = ours.decode(X, LENGTHS, algorithm), peer.decode(X, LENGTHS, algorithm)
        assert_allclose(score, expected[0], 1e-9)
        # Counts and symbols repeat, so their paths can tie.
        assert np.mean(path == expected[1]) >= (1 if X.dtype == float else 0.97)
    assert_allclose(ours._compute_log_likelihood(X[:13]), peer._compute_log_likelihood(X[:13]), 1e-8)


@each(CASES + WITH_PRIORS)
def test_a_seed_gives_hmmlearns_fit_and_sample(name, settings):
    X = data(name)
    ours, peer = (
        cls(3, n_iter=8, random_state=7, **settings).fit(X, LENGTHS)
        for cls in (getattr(hmm, name), theirs(name))
    )
    assert_same_fit(ours, peer, 1e-7)
    if "Gaussian" in name and settings.get("covariance_type") == "spherical":
        # hmmlearn would give every state the first one's variance.
        peer._covars_ = ours._covars_
    for arguments in [{}, {"random_state": 3}, {"currstate": 2}]:
        for a, b in zip(ours.sample(50, **arguments), peer.sample(50, **arguments), strict=True):
            assert a.dtype == b.dtype
            assert_allclose(a, b, 1e-6, 1e-6)
    if name in ("GaussianHMM", "PoissonHMM", "MultinomialHMM"):
        assert_allclose([ours.aic(X), ours.bic(X)], [peer.aic(X), peer.bic(X)])


@each(CASES)
def test_scikit_learn_and_pickle_take_it(name, settings):
    cls, X = getattr(hmm, name), data(name, rows=300)
    ours, peer = (inspect.signature(one).parameters.values() for one in (cls, theirs(name)))
    assert [(p.name, p.kind, p.default) for p in ours] == [(p.name, p.kind, p.default) for p in peer]
    model = cls(2, n_iter=2, **settings)
    assert clone(model).get_params() == theirs(name)(2, n_iter=2, **settings).get_params()
    with pytest.raises(NotFittedError):
        model.score(X)
    assert pickle.loads(pickle.dumps(model.fit(X))).score(X) == model.score(X)
    assert clone(model).set_params(n_components=3).fit(X).transmat_.shape == (3, 3)


@each([("GaussianHMM", {}), ("GMMHMM", {"n_mix": 2}), ("VariationalGaussianHMM", {})])
def test_the_start_needs_no_scikit_learn(name, settings, monkeypatch):
    X, model = data(name), getattr(hmm, name)(3, n_iter=3, random_state=2, **settings)
    expected = clone(model).fit(X)
    monkeypatch.setitem(sys.modules, "sklearn.cluster", None)
    assert_allclose(model.fit(X).means_, expected.means_, 1e-6)


@pytest.mark.parametrize("kind", TYPES)
def test_a_large_offset_costs_no_precision(kind):
    X = data("GaussianHMM")
    near, far = (hmm.GaussianHMM(3, kind, random_state=0, n_iter=4).fit(X + shift) for shift in (0, 1e8))
    assert_allclose(far.covars_, near.covars_, 1e-5, 1e-6)


def test_variances_are_fitted_about_frozen_means():
    X, model = data("GaussianHMM"), hmm.GaussianHMM(1, params="c", init_params="c", covars_prior=0)
    model.means_ = [[1, 2, 3]]
    assert_allclose(np.diag(model.fit(X).covars_[0]), np.mean((X - [1, 2, 3]) ** 2, axis=0))


def test_spherical_states_keep_their_own_variances():
    X = np.random.default_rng(0).normal(np.repeat([0, 50], 500), np.repeat([1, 5], 500), (2, 1000)).T
    model = hmm.GaussianHMM(2, "spherical", random_state=0).fit(X)
    assert model.covars_.shape == (2, 2, 2)
    for state in (0, 1):
        drawn, states = model.sample(2000, currstate=state)
        assert_allclose(drawn[states == state].var(axis=0), np.diag(model.covars_[state]), 0.4)


def test_every_states_weights_count_as_parameters():
    X = data("GMMHMM")
    model = hmm.GMMHMM(3, n_mix=2, n_iter=1, random_state=0).fit(X)
    assert_allclose(model.aic(X) + 2 * model.score(X), 2 * (2 + 6 + 18 + 18 + 3))


@each([case for case in CASES if "Categorical" not in case[0]])
@pytest.mark.parametrize("rows", [[[4, 8]] * 12, [[0, 12]] * 12, [[0, 12], [12, 0], [5, 7]] * 2])
@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_more_states_than_the_data_support_give_a_warning_and_no_nan(name, settings, rows, caplog):
    model = getattr(hmm, name)(5, n_iter=30, random_state=0, **settings).fit(rows)
    assert np.isfinite(model.score(rows)) and np.isfinite(model.monitor_.history).all()
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    assert "degenerate solution" in caplog.text


@pytest.mark.parametrize("kind", TYPES)
def test_a_state_that_is_never_visited_keeps_its_parameters(kind, caplog):
    model = hmm.GaussianHMM(2, kind, init_params="c")
    model.startprob_, model.transmat_, model.means_ = [1, 0], [[1, 0], [0.5, 0.5]], [[0], [9]]
    model.fit(data("GaussianHMM", 1))
    assert model.means_[1] == 9 and model.transmat_[1, 0] == 0.5 and np.isfinite(model.covars_).all()
    assert "no transition from the states [1]" in caplog.text


def test_any_random_start_over_many_symbols_can_be_fitted():
    for seed in range(100):
        X = np.random.default_rng(seed).integers(30, size=40)
        model = hmm.VariationalCategoricalHMM(3, n_iter=3, random_state=seed).fit(X)
        assert np.diff(model.monitor_.history).min() > -1e-9
        assert_allclose((model.emissionprob_posterior_ - model.emissionprob_prior_).sum(), 40)


def test_a_collapse_is_reported(caplog):
    X = np.r_[data("GMMHMM", 1, 200), [[100.0]] * 5]
    assert np.isfinite(hmm.GMMHMM(2, random_state=0, n_iter=20).fit(X).score(X))
    assert "collapsed" in caplog.text


def test_a_fall_in_likelihood_is_reported(caplog):
    monitor = hmm.ConvergenceMonitor(0.01, 10, False)
    for value in (-1e9, -1e9 - 1e-6):
        monitor.report(value)
    assert not caplog.text
    monitor.report(-1e9 - 1)
    assert "not converging" in caplog.text


@pytest.mark.parametrize(
    "name, value, message",
    [
        ("GaussianHMM", np.nan, "nan at row 17, column 1"),
        ("GMMHMM", -np.inf, "-inf at row 17, column 1"),
        ("PoissonHMM", -1, "row 17, column 1: -1 is no count"),
        ("PoissonHMM", 2.5, "row 17, column 1: 2.5 is no count"),
        ("MultinomialHMM", 0.5, "row 17, column 1: 0.5 is no count"),
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(name, value, message):
    X = data(name, rows=100).astype(float)
    model = getattr(hmm, name)(2, random_state=0).fit(X)
    before = model.transmat_.copy()
    for method in (model.score, model.decode, model.predict_proba, model.fit):
        with pytest.raises(ValueError, match="X has 1 columns"):
            method(X[:, 0])
        with pytest.raises(ValueError, match="lengths sums to 99"):
            method(X, [90, 9])
    X[17, 1] = value
    for method in (model.score, model.decode, model.predict_proba):
        with pytest.raises(ValueError, match=message):
            method(X, [10, 90])
    with pytest.raises(ValueError, match=message):
        model.fit(X, [10, 90])
    assert_array_equal(model.transmat_, before)


@pytest.mark.parametrize(
    "name, attribute",
    [
        ("GaussianHMM", "means_"),
        ("GaussianHMM", "covars_"),
        ("GMMHMM", "weights_"),
        ("GMMHMM", "means_"),
        ("GMMHMM", "covars_"),
        ("PoissonHMM", "lambdas_"),
        ("PoissonHMM", "transmat_"),
        ("MultinomialHMM", "emissionprob_"),
        ("VariationalGaussianHMM", "scale_posterior_"),
        ("VariationalCategoricalHMM", "emissionprob_prior_"),
    ],
)
@pytest.mark.parametrize("spoil", [lambda m: m[:1], lambda m: m * np.nan, str])
def test_a_bad_parameter_is_named(name, attribute, spoil):
    X, settings = data(name, rows=100), {"covariance_type": "full"} if "Gaussian" in name else {}
    model = getattr(hmm, name)(2, n_iter=1, random_state=0, **settings).fit(X)
    with pytest.raises(ValueError, match=attribute):
        setattr(model, attribute, spoil(getattr(model, attribute)))
        model.score(X)


@each([("VariationalCategoricalHMM", {}), ("VariationalGaussianHMM", {}), ("GMMHMM", {})])
def test_a_fitted_model_can_be_fitted_again_with_more_states(name, settings):
    X = data(name, rows=300)
    model = getattr(hmm, name)(2, n_iter=2, random_state=0).fit(X).set_params(n_components=3)
    assert model.fit(X).score(X) == clone(model).fit(X).score(X)


def test_any_layout_of_x():
    X = data("PoissonHMM", rows=100)
    model = hmm.GaussianHMM(2, random_state=0).fit(X)
    forms = [X.tolist(), np.asfortranarray(X, float), X.astype("f4"), X.astype(">f8"), pd.DataFrame(X)]
    assert {model.score(form, [30, 0, 70]) for form in forms} == {model.score(X, [30, 70])}


def test_labelled_parameters_are_read_by_their_labels():
    model, names = hmm.GaussianHMM(2), ["low", "high"]
    model.startprob_ = pd.Series([1.0, 0], names)
    model.transmat_ = pd.DataFrame(np.eye(2), names, names)
    model.means_ = pd.DataFrame({"x": [9.0, 0]}, names[::-1])
    model.covars_ = pd.DataFrame({"x": [4.0, 1]}, names[::-1])
    assert_allclose(model.score([0.0]), -np.log(2 * np.pi) / 2)


@each([("GaussianHMM", {"covariance_type": "full"}), ("GMMHMM", {"n_mix": 2}), ("PoissonHMM", {})])
def test_a_pass_makes_no_array_as_long_as_x(name, settings):
    # Long enough that what other threads allocate meanwhile does not count.
    X = np.tile(data(name, rows=100_000).astype(float), (20, 1))
    model = getattr(hmm, name)(3, n_iter=1, random_state=0, **settings).fit(X[:500])
    model.init_params = ""
    tracemalloc.start()
    model.fit(X).score(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X)
