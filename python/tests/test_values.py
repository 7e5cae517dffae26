"""Values go in where the command takes files, and results come back with attributes."""

import importlib.util
import logging
from pathlib import Path

import mendov
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from mendov import chain, cpg, hmm
from numpy.testing import assert_allclose, assert_array_equal

PROMOTER = hmm.new("promoter")
DIE = hmm.Model([1], [[1]], [[0.5] + [0.1] * 5], "123456")


def test_the_stub_of_the_keywords_is_current():
    spec = importlib.util.spec_from_file_location(
        "write_keywords", Path(__file__).parents[1] / "write_keywords.py"
    )
    writer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(writer)
    assert writer.STUB.read_text() == writer.text(), "run python/write_keywords.py"


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="find.*'confidence'"):
        cpg.find("ACGT", confidence=0.5)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64", "float64"])
def test_an_arrays_type_never_changes_its_meaning(dtype):
    ones = np.ones(4, dtype)
    assert_allclose([DIE.log_likelihood(ones), *hmm.score(DIE, ones).log_likelihood], 4 * np.log(0.5))
    assert PROMOTER.log_likelihood(ones) == PROMOTER.log_likelihood("CCCC")
    assert chain.fit(np.array([1, 2, 1, 2], dtype)).states == ["1", "2"]
    with pytest.raises(ValueError, match="holds 0 at index 0, but the symbols are 1, 2"):
        DIE.log_likelihood(np.zeros(4, dtype))


def test_the_numbers_of_a_die_come_back_as_they_go_in():
    rolls, _ = DIE.sample(50, seed=2)
    assert "".join(map(str, rolls)) == hmm.sample(DIE, 50, seed=2)["1"]
    assert_array_equal(mendov.read(rolls, "123456")["1"], rolls)
    assert_array_equal(mendov.read("1 NA 6", "123456")["1"], [1, np.nan, 6])


def test_a_missing_value_carries_no_information():
    for rolls in (
        [1, None, 2],
        np.array([1, np.nan, 2]),
        pd.Series([1, None, 2], dtype="Int64"),
        ["1", None, "2"],
    ):
        assert_allclose(DIE.log_likelihood(rolls), np.log(0.05))


def test_any_text_is_a_name(tmp_path):
    states, symbols = ["a, b", 'say "x"'], ["light rain", "NA", "sun, warm"]
    model = hmm.Model([1, 0], [[0, 1], [1, 0]], [[0.5, 0.5, 0], [0, 0, 1]], symbols, states)
    days = {"first, of\ttwo": ["NA", "sun, warm", "light rain"]}
    path = hmm.decode(model, days)
    assert (set(path.chrom), path.label.tolist()) == (set(days), [*states, states[0]])
    assert (
        hmm.score(model, days, path=path.label, prior=None).log_likelihood
        == hmm.score(model, days, labels=path).log_likelihood
    )
    assert hmm.posterior(model, days, function={"a, b": 1}).value.tolist() == [1, 0, 1]
    assert hmm.Model.parse(str(model)) == model and hmm.score(model, hmm.sample(model, 9)).length == 9
    for name in ("path.tsv", "path.csv"):
        hmm.decode(model, days, output=tmp_path / name)
        assert pd.read_csv(tmp_path / name, sep=",\t"[name.endswith("tsv")]).equals(path.to_pandas())


def test_results_go_back_in(example):
    islands = cpg.find(example, save_model=True)
    assert (islands.islands, islands.bases, islands.records) == (islands.n_rows, 1_000_000, 1)
    trained = hmm.train(hmm.new("cpg"), example, labels={"island": islands}, unlabelled="background")
    assert trained.letters == 1_000_000 and trained.converged
    assert hmm.show(trained) == hmm.show(trained.model)
    with pytest.raises(AttributeError, match="Table has no attribute 'stop'"):
        _ = islands.stop


def test_a_frame_is_a_table_of_states():
    visits = pd.DataFrame({"mouse": list("abab"), "day": [2, 2, 1, 1], "roll": [1, 2, 3, 4]})
    scores = hmm.explain(DIE, visits, columns="roll", id_column="mouse", time_column="day")
    assert (scores.id.tolist(), scores.letter.tolist()) == (list("aabb"), list("3142"))


def test_sparse_transitions():
    moves = scipy.sparse.csr_matrix([[0.8, 0.2, 0], [0, 0.8, 0.2], [0.2, 0, 0.8]])
    start, emissions = np.ones(3) / 3, np.full((3, 4), 0.25)
    assert_allclose(hmm.Inference(start, moves, np.zeros((2, 3))).posterior(), 1 / 3)
    assert_allclose(hmm.Model(start, moves, emissions).transitions, moves.toarray())
    estimator = hmm.CategoricalHMM(3)
    estimator.startprob_, estimator.transmat_, estimator.emissionprob_ = start, moves, emissions
    assert_allclose(estimator.predict_proba([0, 1]), 1 / 3)


def test_fit_says_what_it_overwrites(caplog):
    estimator = hmm.CategoricalHMM(2, random_state=1)
    estimator.transmat_ = np.eye(2)
    with caplog.at_level(logging.WARNING):
        estimator.fit([0, 0, 1, 0, 1, 1])
    assert caplog.messages == ["'transmat_' is set, but will be overwritten because 'init_params' holds 't'"]
