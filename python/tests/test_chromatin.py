"""The chromatin verbs from Python, and on a cluster."""

import gzip
import shutil

import mendov
import numpy as np
import pandas as pd
import pytest
from mendov import chromatin


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def binary(tmp_path, example):
    """Three cell types of two chromosomes. One has its marks in another order, and one lacks a mark."""
    folder = tmp_path / "binary"
    folder.mkdir()
    lines = gzip.decompress((example.parent / "K562_chr11_binary.txt.gz").read_bytes()).decode().splitlines()
    for part in range(6):
        cell, chrom, rows = "ABC"[part // 2], f"chr{part % 2}", lines[2 + 6000 * part :][:6000]
        rows = [lines[1], *("2" + row[1:] if cell == "C" else row for row in rows)]
        rows = ["\t".join(row.split()[::-1]) if cell == "B" else row for row in rows]
        (folder / f"{cell}_{chrom}_binary.txt").write_text("\n".join([f"{cell}\t{chrom}", *rows, ""]))
    return folder


@pytest.fixture
def design(tmp_path):
    rng = np.random.default_rng(1)
    for name in "xyz":
        starts = np.concatenate(
            [rng.integers(0, 99_000, 300), rng.integers(0, 4000, 400) + rng.integers(90_000)]
        )
        (tmp_path / f"{name}.bed").write_text("".join(f"c\t{start}\t{start + 50}\t+\n" for start in starts))
    (tmp_path / "sizes").write_text("c\t100000\n")
    (tmp_path / "design.tsv").write_text("A\tm\tx.bed\nA\tn\ty.bed\nB\tm\tz.bed\n")
    return tmp_path / "design.tsv"


def test_a_learned_model_is_an_ordinary_one_and_segments_as_its_file_does(binary, tmp_path):
    learned = chromatin.learn(binary, 4, tmp_path / "learned", cells="A")
    tables = [pd.read_csv(path, sep="\t", skiprows=1) for path in sorted(binary.glob("A_*"))]
    assert sum(map(learned.model.log_likelihood, tables)) == pytest.approx(learned.log_likelihood, abs=1e-6)
    assert learned.comparison["log_likelihood"].tolist() == [learned.log_likelihood]
    page = chromatin.segment(learned, binary, tmp_path / "a", report=True).extras["report"]
    chromatin.segment(tmp_path / "learned/model_4.txt", binary, tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b") and "4 chromatin states" in page.html


def test_enrichment_takes_frames():
    segments = pd.DataFrame({"chrom": "c", "start": [0, 600], "end": [600, 800], "name": ["weak", "strong"]})
    table = chromatin.enrich(
        segments, pd.DataFrame({"chrom": ["c"], "start": [600], "end": [700]}), plot=True
    )
    assert dict(zip(table.state, table.fold, strict=True)) == {"strong": 4, "weak": 0}
    assert "strong" in table.picture.svg


def test_a_cluster_learns_and_segments_as_one_process_does(binary, tmp_path, client):
    (tmp_path / "genes.bed").write_text("chr0\t5000\t90000\n")
    options = {"annotations": tmp_path / "genes.bed", "state_by_line": True}
    with pytest.warns(mendov.InputWarning, match="BIC is best at 4"):
        here = chromatin.learn(binary, range(3, 5), tmp_path / "here", **options)
        there = mendov.dask.chromatin_learn(binary, range(3, 5), tmp_path / "there", client=client, **options)
    assert there.model == here.model and contents(tmp_path / "there") == contents(tmp_path / "here")
    model = tmp_path / "here/model_3.txt"
    chromatin.segment(model, binary, tmp_path / "a", posteriors=True, **options)
    mendov.dask.chromatin_segment(model, binary, tmp_path / "b", posteriors=True, client=client, **options)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize("counts", [False, True])
def test_a_cluster_starts_from_reads_too(design, tmp_path, client, counts):
    sizes, here, there = tmp_path / "sizes", tmp_path / "here", tmp_path / "there"
    chromatin.binarize(design, sizes, here, counts=counts)
    model = chromatin.learn(design, 3, here, sizes=sizes, counts=counts).model
    mendov.dask.chromatin_binarize(design, sizes, there, counts=counts, client=client)
    mendov.dask.chromatin_learn(design, 3, there, sizes=sizes, counts=counts, client=client)
    mendov.dask.chromatin_segment(model, there, there, client=client)
    assert contents(here) == contents(there)


def test_a_design_and_sizes_may_be_in_memory(design, tmp_path, client, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chromatin.learn(design, 2, "files", sizes="sizes")
    frame = pd.read_csv(design, sep="\t", names=["cell", "mark", "file"])
    learned = chromatin.learn(frame, 2, "memory", sizes={"c": 100_000})
    chromatin.segment(learned, frame, "memory", sizes=pd.Series({"c": 100_000}))
    mendov.dask.chromatin_binarize(design, {"c": 100_000}, "binary", client=client)
    mendov.dask.chromatin_segment(learned, design, "memory", sizes={"c": 100_000}, client=client)
    mendov.dask.chromatin_learn(design, 2, "cluster", sizes={"c": 100_000}, client=client)
    assert contents(tmp_path / "files") == contents(tmp_path / "memory") == contents(tmp_path / "cluster")
    table = chromatin.enrich("files/A_2_segments.bed", ["c\t0\t900\n", "c\t50\t90\n"])
    assert list(table.annotation[:2]) == ["annotations_1", "annotations_2"]


def test_a_failure_on_one_worker_leaves_no_folder(design, binary, tmp_path, client):
    shutil.copy(tmp_path / "sizes", tmp_path / "z.bed")
    with open(binary / "C_chr1_binary.txt", "a") as file:
        file.write("0\t1")
    before = sorted(tmp_path.iterdir())
    with pytest.raises(ValueError, match=r"z\.bed"):
        mendov.dask.chromatin_binarize(design, tmp_path / "sizes", tmp_path / "out", client=client)
    with pytest.raises(ValueError, match=r"C_chr1_binary\.txt, line 6003"):
        mendov.dask.chromatin_learn(binary, 2, tmp_path / "out", client=client)
    assert sorted(tmp_path.iterdir()) == before
