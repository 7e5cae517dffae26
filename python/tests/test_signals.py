"""The verbs and `Model` over numbers."""

import pickle

import mendov
import numpy as np
import pandas as pd
import pytest
from hmmlearn.hmm import GaussianHMM

MODEL = mendov.hmm.Model.parse("""format = 2
tracks = { x = "gaussian", y = "gaussian" }

[[state]]
name = "low"
start = 0.4
emit.x = { mean = 0, sd = 1 }
emit.y = { mean = 5, sd = 2 }
next = { low = 0.9, high = 0.1 }

[[state]]
name = "high"
start = 0.6
emit.x = { mean = 2, sd = 0.5 }
emit.y = { mean = 4, sd = 1 }
next = { low = 0.2, high = 0.8 }
""")
ROWS, _ = MODEL.sample(300)


def test_a_model_agrees_with_hmmlearn():
    peer = GaussianHMM(2)
    peer.startprob_, peer.transmat_ = MODEL.start, MODEL.transitions
    peer.means_, peer.covars_ = np.array([[0.0, 5], [2, 4]]), np.array([[1, 4], [0.25, 1]])
    assert MODEL.log_likelihood(ROWS) == pytest.approx(peer.score(ROWS), rel=1e-12)
    assert np.array_equal(MODEL.viterbi(ROWS).states, peer.predict(ROWS))
    assert np.allclose(MODEL.posterior(ROWS), peer.predict_proba(ROWS), atol=1e-10)


def test_every_form_of_the_data_scores_alike(tmp_path):
    rows = ROWS.copy()
    rows[0, 1] = rows[7, 0] = rows[9] = np.nan
    frame = pd.DataFrame({"y": rows[:, 1], "x": rows[:, 0]})
    frame.to_csv(tmp_path / "a.csv")
    masked = np.ma.array(np.nan_to_num(rows), mask=np.isnan(rows))
    forms = [frame, dict(frame), pd.DataFrame(rows), np.asfortranarray(rows), rows.tolist(), masked, [rows]]
    expected = mendov.hmm.score(MODEL, rows)["log_likelihood"]
    for form in [*forms, frame.to_csv(), str(tmp_path / "a.csv"), tmp_path / "a.csv"]:
        assert mendov.hmm.score(MODEL, form)["log_likelihood"] == expected
    assert mendov.hmm.score(MODEL, rows[:, ::-1], columns="2,1")["log_likelihood"] == expected
    assert list(mendov.hmm.score(MODEL, {"a": rows[:5], "b": rows[5:]})["id"]) == ["a", "b"]


def test_a_fit_from_the_data_is_saved_and_pickled(tmp_path):
    drawn = mendov.hmm.sample(MODEL, 1000, count=2)
    trained = mendov.hmm.train(drawn, states=range(1, 4), family="gaussian", comparison=True)
    assert list(trained.extras["comparison"]["states"]) == [1, 2, 3]
    assert (len(trained.model.states), trained.model.columns) == (2, ["x", "y"])
    assert trained.log_likelihood > mendov.hmm.score(MODEL, drawn)["log_likelihood"].sum()
    trained.model.save(tmp_path / "m.toml")
    assert mendov.hmm.Model.load(tmp_path / "m.toml") == pickle.loads(pickle.dumps(trained.model))


def test_what_does_not_fit_is_refused():
    for member in ("alphabet", "symbols", "emissions"):
        with pytest.raises(AttributeError, match=f"over numbers has no {member}"):
            getattr(MODEL, member)
    for data, message in [
        (ROWS.T, "there must be 2"),
        ([[1, 2], [np.inf, 3]], "at position 2 of track '1': the value is infinite"),
        (np.array(["a", "b"]), "must be numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            mendov.hmm.decode(MODEL, data)
