"""Motifs, profiles and pairs."""

import pickle

import mendov
import numpy as np
import pandas as pd
import pytest
from mendov import chain, motif, pair, profile
from numpy.testing import assert_allclose

FINGERS = {"a": "CPECGKSFSQKSNLIRHQRTH", "b": "CDVCGKAFSRSSHLTRHMRIH", "c": "CEECGKAFNQSSNLTKHKKIH"}


@pytest.mark.parametrize("method", ["gibbs", "em"])
def test_a_planted_motif_is_found_and_scanned_for(method, tmp_path):
    codes = np.random.default_rng(0).integers(4, size=(60, 80))
    codes[:, 30:40] = [3, 2, 0, 1, 2, 3, 3, 3, 1, 0]
    found = motif.find(codes, alphabet="dna", width=10, method=method, sites_out=True, report=True, plot=True)
    assert found[0].consensus in ("TGACGTTTCA", "TGAAACGTCA") and found[0].e_value < 1e-10
    assert set(found.extras["sites_out"]["start"]) == {30} and "<svg" in found.extras["report"].html
    again = pickle.loads(pickle.dumps(found))
    assert_allclose(again[0].frequencies, found[0].frequencies, 1e-15)
    assert again.summary == found.summary and again._repr_svg_().startswith("<svg")
    found.save(tmp_path / "m.meme")
    for given in (found, found[0], tmp_path / "m.meme", motif.read(tmp_path / "m.meme")):
        hits = motif.scan(given, codes, p_value=1e-6, background="uniform")
        assert hits["start"].tolist() == [31] * 60 and set(hits["p-value"]) == {4.0**-10}
    peaks = pd.DataFrame({"chrom": "g", "start": np.arange(60) * 80, "end": np.arange(60) * 80 + 80})
    placed = motif.find(peaks, genome={"g": codes.ravel()}, alphabet="dna", width=10, sites_out=True)
    assert set(placed.extras["sites_out"]["start"] % 80) == {30}


def test_columns_against_their_definitions(tmp_path):
    rows = ["AC.GT", "AC.GA", "ATCGC", "ATCCC"]
    table = motif.columns(rows, background=dict(zip("ACGT", [0.1, 0.2, 0.3, 0.4], strict=True)))
    assert_allclose(table["relative_entropy_bits"][0], np.log2(10))
    assert_allclose(table["entropy_bits"][[1, 4]], [1, 1.5])
    assert table == motif.columns(
        "".join(f">{n}\n{row}\n" for n, row in enumerate(rows)), background=[0.1, 0.2, 0.3, 0.4]
    )
    assert motif.columns(rows, pairs=True).n_rows == 10
    motif.logo(rows, columns=(2, 4), plot=tmp_path / "logo.png")
    assert (tmp_path / "logo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "counts", [np.eye(3), np.eye(4) * np.nan, -np.eye(4), np.zeros((0, 4)), [1, 2, 3, 4]]
)
def test_bad_counts_are_named(counts):
    with pytest.raises(ValueError, match="counts"):
        motif.Motif(counts)


def test_profiles_survive_files_and_pickles(tmp_path):
    (built,) = profile.build(FINGERS, name="finger")
    assert_allclose([*built.emissions.sum(axis=1), *built.transitions[:, :3].sum(axis=1)], 1, 1e-4)
    built.save(tmp_path / "f.hmm.gz")
    expected = profile.search(built, FINGERS, tblout=True)
    assert sorted(expected["target"]) == ["a", "b", "c"] and "finger" in expected.extras["tblout"]
    codes = mendov.read(FINGERS, "protein")
    for given in (
        tmp_path / "f.hmm.gz",
        profile.read(tmp_path / "f.hmm.gz"),
        pickle.loads(pickle.dumps(built)),
    ):
        assert profile.search(given, codes) == expected
    learned = profile.align(FINGERS, save_model=True)
    assert {name: row.replace("-", "") for name, row in learned.items()} == FINGERS
    assert len(learned.extras["save_model"]) == 21
    with pytest.raises(ValueError, match="needs alphabet"):
        profile.train(codes)


def test_the_textbooks_alignment_with_any_form_of_matrix():
    blosum = pair.matrix("BLOSUM50")
    for matrix in (
        "BLOSUM50",
        blosum,
        pickle.loads(pickle.dumps(blosum)),
        pair.Matrix(blosum.scores, blosum.letters),
    ):
        options = {"matrix": matrix, "gap_open": 8, "gap_extend": 8}
        assert [
            pair.align("HEAGAWGHEE", "PAWHEAE", global_=whole, **options)["score"][0]
            for whole in (False, True)
        ] == [28, 1]
    assert pair.align(FINGERS, FINGERS).n_rows == 9


def test_matrices_from_a_chain_and_from_alignments():
    step = chain.Chain(np.full((4, 4), 0.01 / 3) + np.eye(4) * (0.99 - 0.01 / 3), "ACGT")
    expected = 2 * np.log2(np.linalg.matrix_power(step.matrix, 30)[0, :2] * 4)
    found = pair.matrix(pam=30, chain=step, per_bit=2, digits=3)
    assert_allclose([found["A", "A"], found["A", "C"]], expected, atol=1e-3)
    counted = pair.matrix(from_=FINGERS, identity="none", pseudocount=0.01)
    assert counted["C", "C"] > 0 > counted["C", "K"]
