"""Likelihood, Viterbi, posterior and Baum-Welch against hmmlearn."""

import gzip

import numpy as np
import pytest
import tomllib
from hmmlearn.hmm import CategoricalHMM


def matrices(text):
    states = tomllib.loads(text)["state"]
    names = [state["name"] for state in states]
    return (
        np.array([state.get("start", 0) for state in states]),
        np.array([[state["next"].get(name, 0) for name in names] for state in states]),
        np.array([[state["emit"].get(letter, 0) for letter in "ACGT"] for state in states]),
    )


def column(table, index):
    return np.array([float(line.split("\t")[index]) for line in table.splitlines()[1:]])


@pytest.mark.parametrize("states", [2, 3, 4, 5, 8, 12, 16, 25, 64, 256])
@pytest.mark.parametrize("record", [None, 200])
def test_equal_to_1e_minus_9(mendov, example, tmp_path, states, record):
    letters = "".join(gzip.decompress(example.read_bytes()).decode().splitlines()[1:])
    letters = letters[: max(2000, min(100_000, 10**7 // states**2)) // 200 * 200]
    lengths = [record] * (len(letters) // record) if record else [len(letters)]
    starts = np.cumsum([0, *lengths])
    (tmp_path / "a.fa").write_text("".join(f">{i}\n{letters[i : i + lengths[0]]}\n" for i in starts[:-1]))
    mendov("hmm", "new", "--states", states, "-o", "m.toml")
    peer = CategoricalHMM(states, n_features=4, implementation="scaling", init_params="", n_iter=3, tol=-1)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = matrices((tmp_path / "m.toml").read_text())
    codes = np.array(["ACGT".index(letter) for letter in letters])[:, None]

    def run(verb, *options):
        return mendov("hmm", verb, "-m", "m.toml", "a.fa", *options)

    assert column(run("score"), 3).sum() == pytest.approx(peer.score(codes, lengths), rel=1e-9)
    run("decode", "--scores", "scores.tsv")
    viterbi = column((tmp_path / "scores.tsv").read_text(), 1).sum()
    assert viterbi == pytest.approx(peer.decode(codes, lengths)[0], rel=1e-9)
    rows = run("posterior", "--digits", 15).splitlines()[1:]
    posterior = np.array([row.split("\t")[2:] for row in rows], dtype=float)
    np.testing.assert_allclose(posterior, peer.predict_proba(codes, lengths), rtol=1e-9, atol=1e-15)
    trained = run("train", "--plain", "--iterations", 3, "--tolerance", 0, "--pseudocount", 0)
    peer.fit(codes, lengths)
    for ours, theirs in zip(
        matrices(trained), [peer.startprob_, peer.transmat_, peer.emissionprob_], strict=True
    ):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9)
