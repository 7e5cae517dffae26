"""Profiles take as values what the command takes as files."""

import numpy as np
import pytest
from mendov import profile

ROWS = ["CPECGKSFSQKSNLIRHQRTH", "CDVCGKAFSRSSHLTRHMRIH"]


def test_rows_mean_what_their_file_would():
    rows = ["MKwVLAAGIVGLEKWR", "MKVLAAGIVGLEKWwR"]
    (of_rows,), (of_text,) = (profile.build(it, hand=True) for it in (rows, ">a\n{}\n>b\n{}\n".format(*rows)))
    assert str(of_rows) == str(of_text) and of_rows.consensus.upper() == "MKVLAAGIVGLEKWR"


def test_codes_are_rows_of_the_alphabet():
    codes = np.array([[0, 1, 2, 3], [0, 1, 2, 2]])
    assert str(profile.build(codes, alphabet="dna")[0]) == str(profile.build(["ACGT", "ACGG"])[0])
    assert len(profile.build(["A", "C", "A"])[0]) == 1


def test_any_text_names_a_target():
    names = ["a, b", "NA", "two words"]
    hits = profile.search(profile.build(ROWS), dict.fromkeys(names, ROWS[0]))
    assert sorted(hits.target) == sorted(names) and (hits.found, hits.sequences) == (3, 3)


def test_values_and_files_mix(tmp_path):
    profile.build(ROWS, name="saved", output=tmp_path / "saved.hmm")
    (held,) = profile.build(ROWS, name="held")
    assert profile.search([held, tmp_path / "saved.hmm"], ROWS[0]).profile.tolist() == ["held", "saved"]
    both = [held, *profile.read(tmp_path / "saved.hmm")]
    assert profile.align(ROWS, both, name="saved") == {"1": ROWS[0], "2": ROWS[1]}
    with pytest.raises(ValueError, match="choose one with name"):
        profile.align(ROWS, both)
