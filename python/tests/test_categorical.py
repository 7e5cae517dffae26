"""CategoricalHMM against hmmlearn's, and with bad input."""

import copy
import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from hmmlearn.hmm import CategoricalHMM as Theirs
from mendov.hmm import CategoricalHMM
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

MATRICES = ["startprob_", "transmat_", "emissionprob_"]


def filled(cls, states=3, symbols=4, zeros=0.0, seed=0, **settings):
    rng, model = np.random.default_rng(seed), cls(states, **settings)
    moves = rng.random((states, states)) * (rng.random((states, states)) >= zeros) + np.eye(states)
    model.startprob_ = rng.dirichlet(np.ones(states))
    model.transmat_ = moves / moves.sum(axis=1, keepdims=True)
    model.emissionprob_ = rng.dirichlet(np.ones(symbols), states)
    return model


@pytest.mark.parametrize(
    "states, symbols, zeros", [(1, 3, 0), (2, 4, 0), (5, 300, 0), (9, 4, 0.7), (43, 20, 0.2)]
)
@pytest.mark.parametrize("lengths", [[1], [100], [3, 1, 250], [513], [3000, 1, 40, 700]])
def test_every_method_agrees_with_hmmlearn(states, symbols, zeros, lengths):
    ours, theirs = (
        filled(cls, states, symbols, zeros, init_params="", n_iter=3) for cls in (CategoricalHMM, Theirs)
    )
    X = np.random.default_rng(1).integers(symbols, size=(sum(lengths), 1))
    for method in ["score", "aic", "bic", "predict_proba"]:
        assert_allclose(getattr(ours, method)(X, lengths), getattr(theirs, method)(X, lengths), 1e-8, 1e-12)
    assert_allclose(ours.score_samples(X, lengths)[0], theirs.score(X, lengths))
    assert_array_equal(ours.decode(X, lengths, "map")[1], theirs.decode(X, lengths, "map")[1])
    assert_allclose(ours.decode(X, lengths, "map")[0], theirs.decode(X, lengths, "map")[0])

    # Paths may tie, so ours is scored by hand.
    score, path = ours.decode(X, lengths)
    firsts = np.cumsum([0, *lengths[:-1]])
    moves = ours.transmat_[np.roll(path, 1), path]
    moves[firsts] = ours.startprob_[path[firsts]]
    assert_allclose(
        [score, np.log(moves * ours.emissionprob_[path, X[:, 0]]).sum()], theirs.decode(X, lengths)[0]
    )

    if sum(lengths) > 1:
        ours.fit(X, lengths), theirs.fit(X, lengths)
        assert_allclose(ours.monitor_.history, theirs.monitor_.history, 1e-9)
        for name in MATRICES:
            assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-6, 1e-10)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"params": "te", "n_features": 6},
        {"tol": 5.0, "n_iter": 50},
        {
            "startprob_prior": 3,
            "transmat_prior": np.eye(3) * 9 + 1,
            "emissionprob_prior": np.array([0.5, 2, 3, 4]),
        },
    ],
)
def test_a_seed_gives_hmmlearns_fit_and_sample(settings):
    X = filled(Theirs).sample(2000, random_state=5)[0]
    ours, theirs = (
        cls(3, random_state=7, **settings).fit(X, [1500, 500]) for cls in (CategoricalHMM, Theirs)
    )
    assert (ours.monitor_.iter, ours.n_features) == (theirs.monitor_.iter, theirs.n_features)
    for name in MATRICES:
        assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-6, 1e-10)
    assert_allclose(ours.get_stationary_distribution(), theirs.get_stationary_distribution(), 1e-6)
    for arguments in [{}, {"random_state": 3}, {"currstate": 2}]:
        for a, b in zip(ours.sample(500, **arguments), theirs.sample(500, **arguments), strict=True):
            assert_array_equal(a, b, strict=True)


def test_it_has_hmmlearns_signatures():
    public = [name for name, _ in inspect.getmembers(Theirs, inspect.isfunction) if name[0] != "_"]
    for name in ["__init__", *(name for name in public if "request" not in name and "routing" not in name)]:
        ours, theirs = (
            inspect.signature(getattr(cls, name)).parameters.values() for cls in (CategoricalHMM, Theirs)
        )
        assert [(p.name, p.kind, p.default) for p in ours] == [(p.name, p.kind, p.default) for p in theirs]


def test_scikit_learn_clones_and_searches_it():
    model = CategoricalHMM(2, random_state=0, n_features=4)
    assert clone(model).get_params() == Theirs(2, random_state=0, n_features=4).get_params()
    assert repr(model) == "CategoricalHMM(n_components=2, n_features=4, random_state=0)"
    X = np.tile([0, 0, 0, 0, 1, 1, 1, 1, 2, 3], 60)[:, None]
    search = GridSearchCV(model, {"n_components": [1, 3], "n_iter": [30]}, cv=2).fit(X)
    assert search.best_params_["n_components"] == 3 and search.best_estimator_.monitor_.n_iter == 30
    with pytest.raises(NotFittedError):
        model.score(X)


def test_copies_work_and_changes_in_place_are_seen():
    model, X = filled(CategoricalHMM), [0, 1, 3]
    before = model.score(X)
    assert pickle.loads(pickle.dumps(model)).score(X) == copy.deepcopy(model).score(X) == before
    model.emissionprob_[:] = 0.25
    assert_allclose(model.score(X), 3 * np.log(0.25))


@pytest.mark.parametrize("run", [150, 2000])
def test_a_state_that_underflows_and_returns(run):
    model = CategoricalHMM(2)
    model.startprob_, model.transmat_ = [1, 0], [[0.999, 0.001], [0, 1]]
    model.emissionprob_ = [[0.001, 0.999], [1, 0]]
    X = [0] * run + [1]
    assert_allclose(model.score(X), run * np.log(0.001 * 0.999) + np.log(0.999))
    assert_allclose(model.predict_proba(X)[:, 0], 1)
    assert not model.predict(X).any()


def test_impossible_sequences_and_unvisited_states():
    model = CategoricalHMM(2, init_params="")
    model.startprob_, model.transmat_, model.emissionprob_ = [1, 0], np.eye(2), [[0.5, 0.5, 0], [0, 0, 1]]
    assert model.score([0, 2]) == -np.inf
    for method in (model.predict, model.predict_proba, model.fit):
        with pytest.raises(ValueError, match="X.*impossible.*position 1"):
            method([0, 2])
    assert_array_equal(model.fit([0, 1, 1, 1]).emissionprob_, [[0.25, 0.75, 0], [0, 0, 1]])


def test_any_integer_layout():
    model, X = filled(CategoricalHMM), np.arange(6000) % 4
    frozen = X.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1)
    forms = [X.astype(kind) for kind in [*np.typecodes["AllInteger"], ">i4", ">u8"]]
    forms += [
        X.tolist(),
        X[:, None].tolist(),
        X[None],
        np.repeat(X, 2)[::2],
        X[::-1].copy()[::-1],
        frozen,
        unaligned,
    ]
    forms += [np.stack([X, X], axis=1)[:, :1], pd.DataFrame({"x": X}), pd.Series(X)]
    assert {model.score(form, np.array([1000, 0, 5000], np.uint16)) for form in forms} == {
        model.score(X, [1000, 5000])
    }


@pytest.mark.parametrize(
    "X, lengths, message",
    [
        ([[0, 1], [1, 0]], None, "X must have shape"),
        (np.zeros((2, 1, 1), int), None, "X must have shape"),
        (3, None, "X must have shape"),
        ([0, -1], None, "X has -1 at position 1"),
        (np.array([0, -1], np.int8), None, "X has -1"),
        ([0, 4], None, "X has 4"),
        ([0, 256], None, "X has 256"),
        ([0, 2**70], None, "X must hold integers"),
        ([0, np.nan], None, "X must hold integers, not NaN"),
        (["A", "C"], None, "X must hold integers"),
        ([[0], [1, 2]], None, "X is no array"),
        (np.ma.array([0, 1], mask=[0, 1]), None, "X has masked"),
        ([], None, "X is empty"),
        ([0, 1], [1], "lengths sums to 1, but X has 2"),
        ([0, 1], [3, -1], "lengths holds -1"),
        ([0, 1], [2**62] * 4 + [2], "lengths sums to"),
        ([0, 1], [0.5, 1.5], "lengths must hold integers"),
    ],
)
def test_bad_data_is_named_and_changes_nothing(X, lengths, message):
    model = filled(CategoricalHMM, n_features=4)
    for method in (model.score, model.decode, model.predict_proba, model.fit):
        with pytest.raises(ValueError, match=message):
            method(X, lengths)
    assert_array_equal(model.transmat_, filled(CategoricalHMM).transmat_)


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("spoil", [lambda m: m[:2], lambda m: m * np.nan, lambda m: -m, lambda m: m / 2, str])
def test_bad_parameters_are_named(name, spoil):
    model = filled(CategoricalHMM)
    setattr(model, name, spoil(getattr(model, name)))
    with pytest.raises(ValueError, match=name):
        model.score([0])


@pytest.mark.parametrize(
    "name, value",
    [
        ("n_components", 0),
        ("params", "x"),
        ("transmat_prior", [1, 2, 3]),
        ("startprob_prior", np.nan),
        ("n_iter", -1),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        CategoricalHMM(2).set_params(**{name: value}).fit([0, 1])


def test_a_huge_symbol_is_refused_before_memory_is_taken():
    with pytest.raises(ValueError, match="X has 1000000000000"):
        CategoricalHMM(2).fit([0, 10**12])
