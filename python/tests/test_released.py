"""What version 0.1.0 saved opens whole. The expected numbers are that version's."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from mendov import chain, cpg, hmm, motif, pair, profile
from numpy.testing import assert_allclose

SAVED = Path(__file__).parent / "released"


def load(name):
    """Saving it again loses nothing either."""
    return pickle.loads(pickle.dumps(pickle.loads((SAVED / name).read_bytes())))


@pytest.mark.parametrize("name", ["trained.toml", "words.toml", "islands.toml"])
def test_a_model_file_is_written_back_as_it_was(name):
    lines = [line for line in (SAVED / name).read_text().splitlines() if line and not line.startswith("#")]
    assert [line for line in str(hmm.Model.load(SAVED / name)).splitlines() if line] == lines


def test_the_other_files(example):
    islands = cpg.find(example, model=SAVED / "islands.toml")
    assert islands.start[0] <= 62890 < islands.end[0], "the first island has the start that it had then"
    second_order = chain.Chain(SAVED / "chain.tsv")
    assert second_order.contexts[1] == "AC" and second_order.matrix[1, 2] == pytest.approx(
        0.060909588596686874
    )
    assert len(profile.read(SAVED / "fn3.hmm")[0]) == 85
    assert len(motif.read(SAVED / "crp.meme")) == 1


def test_pickled_models():
    saved = load("objects.pickle")
    assert saved["model"].log_likelihood("ACGTACGT") == pytest.approx(-23.970685350340567, abs=1e-12)
    assert saved["estimator"].score([0, 1, 2]) == pytest.approx(-3.2722673090018817, abs=1e-12)
    assert_allclose(saved["chain"].matrix[0], [1 / 3, 2 / 3, 0, 0])
    assert saved["chain"].summary == "fitted order 1 over dna to 14 transitions"
    site = "GGAAATGTGATCTAGATCACATTTGG"
    assert motif.scan(saved["motifs"], site, background="uniform").n_rows > 0
    assert profile.search(saved["profiles"], saved["profiles"][0].consensus).profile.tolist() == ["fn3"]
    assert (
        saved["islands"].n_rows == 22
        and saved["islands"].start[0] == 62890
        and saved["islands"].figures == {}
    )


def test_pickled_results():
    saved = load("results.pickle")
    assert (
        saved["records"]["1"] == "TGCCCCAGAATAGACCATGGTCTCGGAGAG"
        and saved["records"].extras["labels_out"].n_rows
    )
    trained = saved["trained"]
    assert trained.log_likelihood == -24.604213761449255 and trained.extras["trace"].n_rows == 12
    assert_allclose(hmm.score(trained, "GCAAATGCGGCGCCGCATATTTA").log_likelihood, trained.log_likelihood)
    assert saved["path"].states.sum() == 9 and saved["run"].draws.shape == (4, 20, 1)
    assert saved["inference"].log_likelihood() == pytest.approx(-2.9565115604007093, abs=1e-12)
    assert saved["analysis"]["classes"][0]["period"] == 2 and saved["analysis"].picture.svg.startswith("<svg")
    assert pair.align("HEAGAWGHEE", "PAWHEAE", matrix=saved["matrix"]) == pair.align("HEAGAWGHEE", "PAWHEAE")
    assert np.isclose(saved["fates"].p_fixation, 0.1)
