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


def test_a_query_gives_its_alignment_and_profile():
    hits = profile.search(ROWS, query={"z": ROWS[0]}, iterations=3, save_alignment=True, save_model=True)
    assert (hits["profile"].tolist(), hits.converged) == (["z", "z"], 1)
    assert hits.extras["save_alignment"].count("#=GR") == 3
    again = profile.search(hits.extras["save_model"], ROWS)
    assert again["score_bits"] == pytest.approx(hits["score_bits"], abs=0.01)
    with pytest.raises(ValueError, match="profiles cannot be used with query"):
        profile.search(profile.build(ROWS), ROWS, query=ROWS)
    with pytest.raises(TypeError, match="give profiles as the first argument"):
        profile.search(ROWS, query=profile.build(ROWS))
    with pytest.raises(ValueError, match="this query is empty"):
        profile.search(ROWS, query={"z": ""})


def test_dna_is_searched_on_both_strands(tmp_path):
    genome = "".join(np.random.default_rng(1).choice(list("ACGT"), 200_000))
    other = genome[65_500:65_600][::-1].translate(str.maketrans("ACGT", "TGCA"))
    hits = profile.search({"chr": genome}, query=other, max_e=1e-6)
    assert [hits[name].tolist() for name in ("target_start", "target_end", "strand", "target_length")] == [
        [65_501],
        [65_600],
        ["-"],
        [200_000],
    ]
    profile.search({"chr": genome}, query=other, max_e=1e-6, output=tmp_path / "hits.bed")
    assert (tmp_path / "hits.bed").read_text().startswith("chr\t65500\t65600\t")
