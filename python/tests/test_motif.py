"""Motifs take as values what the command takes as files."""

import numpy as np
import pandas as pd
import pytest
from mendov import digest, motif

SITE = motif.Motif(20 * np.eye(4)[[2, 0, 3, 3, 0, 1, 0]], "site,1", 'the "GATA" box')
LETTERS = "CCGATTACACCTGTAATCC"


def test_every_form_of_a_background_gives_the_same_hits(tmp_path):
    (tmp_path / "b.txt").write_text("A 0.4\nC 0.1\nG 0.1\nT 0.4\n")
    codes = np.array([0, 0, 0, 0, 1, 2, 3, 3, 3, 3])
    expected = motif.scan(SITE, LETTERS, background=[0.4, 0.1, 0.1, 0.4], p_value=0.01)
    assert expected["p-value"] == pytest.approx([0.4**5 * 0.1**2] * 2)
    for background in (
        tmp_path / "b.txt",
        (tmp_path / "b.txt").read_text(),
        {"T": 4, "G": 1, "C": 1, "A": 4},
        ">b\nAAAACGTTTT\n",
        {"b": "AAAACGTTTT"},
        [codes],
    ):
        assert motif.scan(SITE, LETTERS, background=background, p_value=0.01) == expected


@pytest.mark.parametrize("separator, name", [("\t", "hits.tsv"), (",", "hits.csv")])
def test_any_name_comes_back_from_a_file_of_hits(separator, name, tmp_path):
    hits = motif.scan(SITE, {'a "b", c': LETTERS}, background="uniform")
    assert (hits.hits, hits.records, hits.letters) == (2, 1, 19)
    motif.scan(SITE, {'a "b", c': LETTERS}, background="uniform", output=tmp_path / name)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name, sep=separator), hits.to_pandas(), rtol=1e-5)


def test_peaks_controls_and_a_database_as_values():
    genome = np.random.default_rng(0).integers(4, size=(120, 80))
    genome[:60, 30:40] = [3, 2, 0, 1, 2, 3, 3, 3, 1, 0]
    starts = np.arange(120) * 80
    peaks = pd.DataFrame({"end": starts + 80, "chrom": "g 1", "start": starts})
    known = motif.Motif(np.eye(4)[genome[0, 30:40]], "planted")
    found = motif.find(
        peaks[:60],
        genome={"g 1": genome.ravel()},
        control={name: column.tolist() for name, column in peaks[60:].items()},
        database=[SITE, known],
        width=10,
        sites_out=True,
    )
    assert found.extras["sites_out"]["start"].tolist() == (starts[:60] + 30).tolist()
    assert found.sequences == 60 and "closest to planted at q = " in found.summary


def test_enrichment_and_scans_of_peaks_as_values(tmp_path):
    genome = np.random.default_rng(0).integers(4, size=(200, 80))
    genome[:60, 36:43] = [2, 0, 3, 3, 0, 1, 0]
    peaks = pd.DataFrame({"chrom": "g", "start": np.arange(200) * 80, "end": np.arange(1, 201) * 80})
    other = motif.Motif(20 * np.eye(4)[[1, 0, 1, 2, 3, 2]], "E-box")
    given = {"genome": {"g": genome.ravel()}}
    table = motif.enrich([other, SITE], peaks[:60], control=peaks[60:], report=True, plot=True, **given)
    assert table["motif"].tolist() == ["site,1", "E-box"] and (table.enriched, table.motifs) == (1, 2)
    assert table["with_site"][0] == table.sequences and table["neg_log10_p"][0] > 20
    assert "site,1" in table.picture.svg and "report" in table.extras
    motif.enrich([other, SITE], peaks[:60], control=peaks[60:], output=tmp_path / "e.csv", **given)
    assert pd.read_csv(tmp_path / "e.csv")["q"].tolist() == pytest.approx(table["q"], rel=1e-5, abs=0)
    assert motif.enrich(SITE, list(genome[:60]))["with_site"].tolist() == [60]
    hits = motif.scan(SITE, peaks[:60], q_value=0.05, **given)
    assert set(hits["start"]) >= set(peaks["start"][:60] + 37)


def test_found_motifs_are_compared_as_values():
    turned = motif.Motif(SITE.frequencies[::-1, ::-1][1:], "turned")
    table = motif.compare([SITE, turned], SITE, plot=True)
    assert table["query"].tolist() == ["site,1", "turned"] and table["strand"].tolist() == ["+", "-"]
    assert table["offset"].tolist() == [0, 1] and table["correlation"] == pytest.approx(1)
    assert table.matches == 2 and "turned" in table.picture.svg


def test_an_index_does_not_hide_the_summits():
    genome = np.random.default_rng(0).integers(4, size=(60, 400))
    genome[:, 30:40] = [3, 2, 0, 1, 2, 3, 3, 3, 1, 0]
    rows = [["g", start, start + 400, ".", 0, ".", 1.5, 1, 1, 35] for start in range(0, genome.size, 400)]
    peaks = pd.DataFrame(rows, pd.Index([f"peak{n}" for n in range(60)], name="id"))
    found = motif.find(peaks, genome={"g": genome.ravel()}, width=10, sites_out=True)
    assert set(found.extras["sites_out"]["start"] % 400) == {30}


def test_fragments_in_memory_and_in_a_file_agree(tmp_path):
    arguments = {'"a"': "AAGATCAAGAATTCAA"}, ["MboI", "DpnII", "EcoRI"]
    fragments = digest.cut(*arguments)
    assert fragments.left.tolist() == [".", "MboI,DpnII", "EcoRI"] and fragments.sites == 3
    digest.cut(*arguments, output=tmp_path / "f.tsv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "f.tsv", sep="\t"), fragments.to_pandas())
