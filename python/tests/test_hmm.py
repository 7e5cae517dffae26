"""Models, the verbs of hmm and cpg, and a caller's own emissions."""

import gzip
import io
import itertools
import pickle
from pathlib import Path

import mendov
import numpy as np
import pandas as pd
import pytest
from mendov import cpg, hmm
from numpy.testing import assert_allclose, assert_array_equal

PROMOTER = hmm.new("promoter")
TEXT, CODES = "GCAAATGC", np.array([2, 1, 0, 0, 0, 3, 2, 1])


def test_the_textbook_values():
    assert PROMOTER.viterbi(TEXT).log_probability == pytest.approx(-12.921134576, abs=1e-9)
    posterior = [0.540905, 0.469643, 0.276684, 0.198733, 0.181657, 0.213597, 0.354462, 0.443395]
    assert_allclose(PROMOTER.posterior(TEXT)[:, 1], posterior, atol=1e-6)
    assert_array_equal(hmm.posterior(PROMOTER, TEXT)["promoter"], PROMOTER.posterior(TEXT)[:, 1])
    track = hmm.posterior(PROMOTER, TEXT, function={"P": 2, "B": -1}, digits=9)
    assert_allclose(track["value"], 3 * np.array(posterior) - 1, atol=3e-6)
    best = hmm.decode(PROMOTER, "ATTACCGCCCGCCTAA", best=3, scores=True)
    assert best.extras["scores"]["log_probability"][0] == pytest.approx(-25.275122864, abs=1e-9)
    assert set(best["path"]) == {1, 2, 3}


def test_every_form_of_a_sequence(tmp_path):
    (tmp_path / "a.fa").write_text(f">x\n{TEXT}\n")
    forms = [
        TEXT,
        TEXT.lower().encode(),
        bytearray(TEXT.encode()),
        "GCAA\r\nATGC\r\n",
        f">x y\n{TEXT}",
        list(TEXT),
    ]
    forms += [
        CODES,
        CODES.astype(np.uint8),
        CODES.tolist(),
        CODES[:, None],
        np.repeat(CODES, 2)[::2],
        [CODES],
    ]
    forms += [
        np.array(list(TEXT)),
        np.array(list(TEXT), "S1"),
        pd.Series([TEXT]),
        pd.Series(CODES),
        {"x": CODES},
    ]
    forms += [
        tmp_path / "a.fa",
        str(tmp_path / "a.fa"),
        [tmp_path / "a.fa"],
        gzip.compress(f">x\n{TEXT}".encode()),
    ]
    for form in forms:
        assert PROMOTER.log_likelihood(form) == pytest.approx(-11.140251313, abs=1e-9)
        assert hmm.score(PROMOTER, form)["log_likelihood"].tolist() == [PROMOTER.log_likelihood(TEXT)]


def test_many_sequences_short_and_long():
    sequences = ["ACGT" * n for n in [0, 1, 5000, 2, 30_000, *range(300)]]
    table = hmm.score({"a": PROMOTER, "b": hmm.new("cpg")}, iter(sequences))
    assert table["length"][::2].tolist() == list(map(len, sequences))
    assert table["model"][:4].tolist() == ["a", "b"] * 2 and table["id"][-1] == str(len(sequences))
    assert cpg.score(pd.Series(["CG", "AT"], ["p", "seq"]))["id"].tolist() == ["p", "seq"]
    assert cpg.score(io.StringIO(">a\nCG\nCG\n"))["length"].tolist() == [4]
    assert hmm.score(PROMOTER, np.stack([CODES] * 3)).n_rows == 3


@pytest.mark.parametrize(
    "sequences, message",
    [
        ("ACGT!", "sequences.*'!' at position 5"),
        (np.array([0, -1]), "sequences, record 1: it holds -1 at index 1"),
        (np.array([0, 99]), "sequences, record 1: it holds 99"),
        (np.array([0.0, 0.5]), "sequences must hold integers"),
        (np.zeros((2, 2, 2), int), "sequences must have shape"),
        (["ACGT", ">a\nACGT"], "record 2: '>' at position 1"),
        (["ACGT", None], "'ACGT' at position 1"),
        ([], "sequences is empty"),
        (None, "sequences must be"),
    ],
)
def test_bad_sequences_are_named(sequences, message):
    with pytest.raises(ValueError, match=message):
        hmm.decode(PROMOTER, sequences)


def test_errors_speak_of_arguments(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="nothing.fa"):
        cpg.find("nothing.fa")
    with pytest.raises(ValueError, match="min_confidence: give a probability"):
        cpg.find(TEXT, min_confidence=float("nan"))
    with pytest.raises(ValueError, match="model, line 1"):
        hmm.Model.parse("format = = 1\n")
    with pytest.raises(ValueError, match="2 records"):
        PROMOTER.viterbi([TEXT, TEXT])
    with pytest.raises(ValueError, match="sequence has 200"):
        PROMOTER.viterbi(np.array([200], np.uint8))
    monkeypatch.chdir(tmp_path)
    Path("cat").write_text(">x\nACGT\n")
    with pytest.raises(ValueError, match="could be letters or the file"):
        cpg.score("cat")


def test_a_model_survives_arrays_files_and_pickles(tmp_path):
    model = hmm.new(states=3, alphabet=["sun", "rain"], order=2, seed=4)
    assert model.emissions.shape == (3, 4, 2)
    rebuilt = hmm.Model(model.start, model.transitions, model.emissions, model.alphabet, model.states)
    model.save(tmp_path / "m.toml")
    assert model == rebuilt == hmm.Model.load(tmp_path / "m.toml") == pickle.loads(pickle.dumps(model))
    drawn, (codes, _) = hmm.sample(model, 200, seed=3), model.sample(200, seed=3)
    assert drawn["1"].split() == [model.symbols[code] for code in codes]
    assert model.log_likelihood(drawn["1"].split()) == model.log_likelihood(codes)
    assert hmm.score(tmp_path / "m.toml", codes)["log_likelihood"][0] == model.log_likelihood(codes)
    assert model._repr_svg_().startswith("<svg")


def test_training_recovers_labels_and_resumes(tmp_path):
    drawn = hmm.sample(PROMOTER, 20_000, count=3, labels_out=True)
    labels = drawn.extras["labels_out"].to_pandas()
    trained = hmm.train(PROMOTER, drawn, labels=labels, trace=True, plot=True)
    assert_allclose(trained.model.transitions, PROMOTER.transitions, atol=0.02)
    only = {"promoter": labels[labels.label == "promoter"].iloc[:, :3]}
    assert hmm.train(PROMOTER, drawn, labels=only, unlabelled="background").model == trained.model
    assert trained.aic == 2 * (trained.free_parameters - trained.log_likelihood)
    assert pickle.loads(pickle.dumps(trained)).extras["trace"] == trained.extras["trace"]
    with pytest.warns(mendov.InputWarning, match="raise iterations") as caught:
        hmm.train(PROMOTER, drawn, iterations=2, checkpoint=tmp_path / "kept")
    assert caught[0].filename == __file__ and not list(tmp_path.iterdir())


def test_islands_from_a_file_a_string_and_codes(example):
    found = cpg.find(example, track=True, save_model=True, plot=True)
    ((name, codes),) = mendov.read(example).items()
    text = gzip.decompress(example.read_bytes()).decode()
    assert found.n_rows > 10 and found == cpg.find(text) == cpg.find({name: codes})
    assert found == cpg.find(example, model=found.extras["save_model"])
    assert found.extras["track"]["end"][-1] == len(codes) and "<img" in found._repr_html_()


def test_own_emissions_against_enumeration():
    rng = np.random.default_rng(0)
    start, moves, logs = rng.dirichlet([1] * 3), rng.dirichlet([1] * 3, 3), rng.normal(size=(6, 3)) * 3 - 900
    logs[2, 1] = -np.inf
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    joint = np.log(start[paths[:, 0]] * moves[paths[:, :-1], paths[:, 1:]].prod(axis=1)) + logs[
        range(6), paths
    ].sum(axis=1)
    total = np.logaddexp.reduce(joint)
    weights, is_in = np.exp(joint - total), paths[..., None] == range(3)

    inference = pickle.loads(
        pickle.dumps(hmm.Inference(start, moves, np.asfortranarray(np.tile(logs, (2, 1))), [6, 6]))
    )
    assert_allclose(inference.log_likelihoods(), [total, total])
    assert_array_equal(inference.viterbi().states, np.tile(paths[joint.argmax()], 2))
    assert_allclose(inference.viterbi().log_probability, 2 * joint.max())
    assert_allclose(inference.posterior()[6:], np.einsum("p,ptk->tk", weights, is_in))
    counts = inference.expected_counts()
    assert_allclose(counts.transitions, 2 * np.einsum("p,pti,ptj->ij", weights, is_in[:, :-1], is_in[:, 1:]))
    assert_allclose([counts.start, counts.end], 2 * inference.posterior()[[0, 5]])


@pytest.mark.parametrize(
    "change, message",
    [
        ({"start": [0.5, 0.4]}, "start must sum to 1"),
        ({"transitions": np.eye(3)}, "transitions must have shape"),
        ({"transitions": [[np.nan, 1], [0, 1]]}, "transitions holds NaN"),
        ({"log_likelihoods": np.zeros(4)}, "log_likelihoods must have shape"),
        ({"log_likelihoods": [[0, np.nan]]}, "log_likelihoods: .* NaN"),
        ({"log_likelihoods": [[-np.inf] * 2]}, "log_likelihoods: .*impossible"),
        ({"lengths": [2, 2]}, "lengths sums to 4"),
    ],
)
def test_bad_emissions_are_named(change, message):
    usual = {"start": [0.5, 0.5], "transitions": np.eye(2), "log_likelihoods": np.zeros((3, 2))}
    with pytest.raises(ValueError, match=message):
        hmm.Inference(**usual | change).posterior()
