"""Names and labels keep their meaning, and what is ambiguous is refused."""

import pickle
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from mendov import chain, cpg, hmm, mcmc, motif, pair, pop
from numpy.testing import assert_allclose, assert_array_equal

PROMOTER = hmm.new("promoter")
MOVES = [[0.9, 0.1], [0.5, 0.5]]


def shares(table):
    return dict(zip(table["state"], table["probability"], strict=True))


def test_a_reordered_frame_is_the_same_chain():
    frame = pd.DataFrame(MOVES)
    for form in (frame.sort_index(ascending=False), frame[[1, 0]], frame.iloc[::-1, ::-1]):
        assert shares(chain.stationary(form)) == pytest.approx({"0": 5 / 6, "1": 1 / 6})
        assert shares(chain.step(form, 1, pd.Series([1, 0]))) == pytest.approx({"0": 0.9, "1": 0.1})
        assert_allclose(chain.Chain(form, [0, 1]).matrix, MOVES)
    assert_allclose(chain.Chain(frame[[1, 0]], "ab").matrix, MOVES)
    with pytest.raises(ValueError, match="chain"):
        chain.stationary(pd.DataFrame(MOVES, columns=["a", "b"]).iloc[::-1])


@pytest.mark.filterwarnings("ignore::mendov.InputWarning")
@pytest.mark.parametrize(
    "walk",
    [
        ["NA", "EU", "NA", "AS"],
        ["a", "#", "b", "a", "#", "b"],
        ["#1", "#2", "#1", "x"],
        ["a,b", "c", "a,b", "c"],
        [",", "a", ";", " ", '"', ",", "a"],
        [">5", "<5", ">5", "<5", "<5"],
        ["fog", "sun", "rain", "sun"],
        ["sun", "rain", "snow"],
        ["state", "x", "x", "y"],
        ["sun", "sun"],
        ["a", "A", "a"],
        ["T", "N", "T"],
    ],
)
def test_every_state_of_a_list_is_counted(walk):
    for form in (walk, [walk], np.array(walk), pd.Series(walk), {"one": walk}):
        fitted = chain.fit(form, intervals=True)
        assert fitted.states == sorted(set(walk))
        rows = fitted.extras["intervals"].rows()
        assert {(r["context"], r["next"]): r["count"] for r in rows if r["count"]} == Counter(pairwise(walk))


def test_lists_of_sequences_stay_sequences():
    assert chain.fit(["ACGT", "GGTA", "ACGT"]).states == list("ACGT")
    assert chain.fit(["HTTH", "HHT"]).states == ["H", "T"]
    assert chain.fit(["sun rain sun", "rain sun"]).states == ["rain", "sun"]
    for unclear in (["HHT", "TTH", "HHT"], ["MKVL", "WYHE"], ["sun", "", "sun"]):
        with pytest.raises(ValueError, match="sequences"):
            chain.fit(unclear)


@pytest.mark.filterwarnings("ignore::mendov.InputWarning")
def test_integers_name_numbered_symbols():
    for alphabet in ([1, 2, 3], "123", [1, 2, 30]):
        fitted = chain.fit([1, 2, 2, 1], alphabet=alphabet)
        assert_allclose(fitted.matrix[:2], [[0, 1, 0], [0.5, 0.5, 0]])
        assert chain.score(fitted, [1, 2])["length"].tolist() == [2]
    model = hmm.Model([1], [[1]], [[0.2, 0.3, 0.5]], alphabet=[1, 2, 3])
    for form in ([1, 2], np.array([1, 2]), "12", np.array([1, 2], np.uint8)):
        assert_allclose([model.log_likelihood(form), *hmm.score(model, form)["log_likelihood"]], np.log(0.06))
    with pytest.raises(ValueError, match="it holds 0"):
        model.log_likelihood([0, 1])


def test_the_rows_of_an_array_are_sequences():
    assert cpg.score(np.array([list("CGCG"), list("ATTA")], "S1")) == cpg.score(["CGCG", "ATTA"])
    for column in (np.array([[0], [1], [0]]), np.array([["A"], ["C"], ["A"]], "S1")):
        assert motif.columns(column, alphabet="dna") == motif.columns(["A", "C", "A"], alphabet="dna")


def test_counts_go_by_label():
    counts, plain = pd.DataFrame({"AB": [489], "AA": [298], "BB": [213]}, ["rs7"]), [298, 489, 213]
    for table in (pop.hwe(counts=counts), pop.hwe(counts)):
        assert table["id"].tolist() == ["rs7"] and table["p"] == pop.hwe(counts=plain)["p"]
    assert pop.hwe(counts=pd.Series({"aa": 213, "AA": 298, "Aa": 489})) == pop.hwe(counts=plain)
    with pytest.raises(ValueError, match="counts"):
        pop.hwe(counts=counts.set_axis(list("xyz"), axis=1))
    frame = pd.DataFrame({"A": [9, 0], "T": [0, 9], "C": [0, 0], "G": [0, 0]})
    assert motif.Motif(frame).consensus == motif.Motif(frame.T).consensus == "AT"
    scores = pd.DataFrame([[1, -1], [-1, 5]], list("CA"), list("CA"))
    assert pair.Matrix(scores, "AC")["A", "A"] == 5


def test_probabilities_go_by_label():
    assert shares(chain.step(chain.Chain(MOVES, "ab"), 1, pd.Series({"b": 1, "a": 0})))["a"] == 0.5
    site, background = motif.Motif(20 * np.eye(4)[[2, 0, 3, 3, 0]]), {"A": 0.4, "T": 0.4, "C": 0.1, "G": 0.1}
    hits = [
        motif.scan(site, "CGATTAC", background=b, p_value=0.01) for b in (background, pd.Series(background))
    ]
    assert hits[0] == hits[1] and hits[0].n_rows
    for prior in ({"y": 0.9, "x": 0.1}, pd.Series({"y": 0.9, "x": 0.1})):
        assert_allclose(hmm.score({"x": PROMOTER, "y": PROMOTER}, "AC", prior=prior)["posterior"], [0.1, 0.9])
        assert_allclose(chain.score({"x": MOVES, "y": MOVES}, [1, 2], prior=prior)["posterior"], [0.1, 0.9])
        with pytest.raises(ValueError, match="prior"):
            hmm.score([PROMOTER, PROMOTER], "AC", prior=prior)
    with pytest.raises(ValueError, match="fitness"):
        pop.select(pd.Series({"AB": 1, "AA": 0.9, "BB": 0.2}), 0.5)


def test_models_and_regions_go_by_label():
    plain = hmm.Model([0.2, 0.8], MOVES, [[0.1, 0.9], [0.6, 0.4]], "HT", ["a", "b"])
    start = pd.Series({"b": 0.8, "a": 0.2})
    moves = pd.DataFrame(MOVES, ["a", "b"], ["a", "b"])[["b", "a"]]
    emissions = pd.DataFrame({"T": [0.9, 0.4], "H": [0.1, 0.6]}, ["a", "b"])
    assert hmm.Model(start, moves, emissions, "HT", ["a", "b"]) == plain
    assert hmm.Model(start.sort_index(), moves, emissions, "HT") == plain
    with pytest.raises(ValueError, match="give states"):
        hmm.Model(start, moves, emissions, "HT")
    known = pd.DataFrame({"end": [6], "score": [0], "label": ["promoter"], "chrom": ["1"], "start": [3]})
    scored = hmm.score(PROMOTER, "GCAAATGC", labels=known, unlabelled="background")
    assert_allclose(
        scored["log_likelihood"], hmm.score(PROMOTER, "GCAAATGC", path="BBBPPPBB")["log_likelihood"]
    )


def test_ids_come_from_an_index_or_are_numbers():
    assert cpg.score(pd.Series(["CGCG", "ATTA", "CCCC"]).iloc[[2, 0]])["id"].tolist() == ["2", "0"]
    records = [SimpleNamespace(seq="ACGT", id=id) for id in ("<unknown id>", "b")]
    assert cpg.score(records)["id"].tolist() == ["1", "b"]


@pytest.mark.parametrize("name", ["id", "position"])
def test_a_state_cannot_take_a_columns_name(name):
    model = hmm.Model([0.5, 0.5], MOVES, np.full((2, 4), 0.25), states=[name, "other"])
    with pytest.raises(ValueError, match=f"two columns would be named '{name}'"):
        hmm.posterior(model, "AC")


def test_inference_keeps_its_own_arrays():
    start, logs = np.full(2, 0.5), np.zeros((2, 2))
    inference = hmm.Inference(start, np.eye(2), logs)
    logs -= 1
    start[:] = 1, 0
    copy = pickle.loads(pickle.dumps(inference))
    assert copy.log_likelihood() == inference.log_likelihood()
    assert_array_equal(copy.posterior(), inference.posterior())


def test_a_refused_move_leaves_a_nested_state_alone():
    def propose(state, rng):
        state[0][0] += rng.normal()
        return state

    start = [[3.0]]
    best = mcmc.anneal(lambda x: x[0][0] ** 2, start, propose=propose, steps=1000)
    assert start == [[3.0]] and best.energy == best.state[0][0] ** 2 < 0.01
    run = mcmc.metropolis(lambda x: -(x[0][0] ** 2) / 2, start, propose=propose)
    assert run.draws.std() == pytest.approx(1, abs=0.15)


def test_python_exits_while_daemons_sample():
    script = """
import math, threading, time
from mendov import mcmc
for run in (
    lambda: mcmc.metropolis(lambda x: -x * x, 0.0, burn_in=10**12),
    lambda: mcmc.anneal(math.fabs, 0.0, steps=10**12),
):
    threading.Thread(target=run, daemon=True).start()
time.sleep(0.2)
"""
    folder = Path(mcmc.__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_switches_and_values_are_told_apart():
    assert pair.align("ACGT", "TACGT", global_=0) == pair.align("ACGT", "TACGT")
    assert pair.align("ACGT", "TACGT", global_=1) == pair.align("ACGT", "TACGT", global_=True)
    with pytest.raises(ValueError, match="iterations: it takes a value"):
        hmm.train(PROMOTER, "ACGT", iterations=False)
    with pytest.raises(ValueError, match="plain: .*it is a switch"):
        hmm.train(PROMOTER, "ACGT", plain="no")


@pytest.mark.parametrize("letters", ["ATTACCGCCCGCCTAA", "A"])
def test_a_viterbi_path_can_be_scored(letters):
    path = PROMOTER.viterbi(letters)
    for form in (path, path.states, path.states.tolist()):
        assert_allclose(hmm.score(PROMOTER, letters, path=form)["log_likelihood"], path.log_probability)


def test_negative_symbols_are_called_so():
    with pytest.raises(ValueError, match="X has -1 at position 0, but symbols cannot be negative"):
        hmm.CategoricalHMM(2).fit([-1, -2])


def test_the_states_of_arrays_follow_their_labels():
    start = pd.Series({"a": 0.9, "b": 0.1})
    moves = pd.DataFrame(MOVES, ["a", "b"], ["a", "b"])
    emissions = pd.DataFrame([[0.3, 0.7], [0.8, 0.2]], ["a", "b"])
    logs = np.log(emissions.T.iloc[[0, 1, 1]])
    plain = hmm.Inference(start.values, moves.values, logs.values).log_likelihood()
    assert hmm.Inference(start, moves.iloc[::-1], logs.iloc[:, ::-1]).log_likelihood() == plain
    model = hmm.CategoricalHMM(2)
    model.startprob_, model.transmat_, model.emissionprob_ = (
        start,
        moves[["b", "a"]],
        emissions.iloc[::-1, ::-1],
    )
    assert model.score([0, 1, 1]) == pytest.approx(plain)
    with pytest.raises(ValueError, match="transitions has the labels a, c"):
        hmm.Inference(start, moves.rename(index={"b": "c"}), logs)


def test_an_index_with_a_name_is_a_column():
    rng = np.random.default_rng(1)
    draws = pd.DataFrame({"chain": np.tile([1, 2], 500), "x": rng.normal(size=1000) + np.tile([0, 5], 500)})
    draws["draw"] = np.arange(1000) // 2
    for index in ("chain", ["draw", "chain"]):
        assert mcmc.diagnose(draws.set_index(index))["status"].tolist() == ["unmixed"]
    sexes = pd.DataFrame([[20, 10, 5, 10, 40, 15]], ["rs1"], "AA AB BB AA.1 AB.1 BB.1".split())
    table = pop.hwe(sexes, columns=["AA", "AB", "BB"])
    assert (table["id"][0], table["p"][0]) == ("rs1", pop.hwe(counts={"BB": 20, "AA": 30, "AB": 50})["p"][0])


def test_frames_of_edges_and_of_states_are_read_as_their_files_are():
    edges = pd.DataFrame({"from": list("aab"), "to": list("aba"), "probability": [0.75, 0.25, 1]})
    assert shares(chain.stationary(edges)) == pytest.approx({"a": 0.8, "b": 0.2})
    visits = pd.DataFrame({"id": [1, 2, 1, 2], "state": list("abab")})
    assert chain.fit(visits).matrix.tolist() == [[1, 0], [0, 1]]


def test_a_series_holds_names_whatever_its_type():
    die, rolls = hmm.new(states=2, alphabet="123456"), pd.Series([1, 5, 5, 3])
    assert hmm.score(die, rolls.astype("uint8")) == hmm.score(die, "1553")


def test_a_frame_of_states_may_name_its_columns():
    frame = pd.DataFrame({"mouse": list("xxxyy"), "week": [3, 2, 1, 1, 2], "health": list("b-aab")})
    frame.loc[5] = ["y", 3, "b"]
    fitted = chain.fit(frame, columns="health", id_column="mouse", time_column="week", missing="-")
    assert fitted.states == ["a", "b"] and fitted.matrix.tolist() == [[0, 1], [0, 1]]
    assert "2 transitions" in fitted.summary
