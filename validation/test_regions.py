"""Regions against htslib, libBigWig and bedtools."""

import gzip
import random
import shutil
import subprocess

import pyBigWig
import pysam
import pytest


@pytest.fixture
def records(example, tmp_path):
    letters = "".join(gzip.decompress(example.read_bytes()).decode().splitlines()[1:])
    records = {"z": letters[:600_000], "gap": "N" * 50, "a": letters[600_000:]}
    (tmp_path / "a.fa").write_text("".join(f">{name}\n{text}\n" for name, text in records.items()))
    return records


def cells(text):
    return [line.split("\t") for line in text.splitlines()]


def test_bigbed_holds_the_lines_of_the_bed(mendov, records, tmp_path):
    mendov("cpg", "find", "a.fa", "-o", "a.bb")
    bigbed = pyBigWig.open(str(tmp_path / "a.bb"))
    assert bigbed.chroms() == {name: len(records[name]) for name in "az"} and b"score" in bigbed.SQL()
    found = [
        [name, str(start), str(end), *rest.split("\t")]
        for name in "za"
        for start, end, rest in bigbed.entries(name, 0, len(records[name]))
    ]
    assert found == cells(mendov("cpg", "find", "a.fa"))


@pytest.mark.parametrize("name, first, last, base", [("a.bed.gz", 1, 2, 0), ("a.gff3.gz", 3, 4, 1)])
def test_tabix_finds_each_island_by_its_ends(mendov, records, tmp_path, name, first, last, base):
    mendov("cpg", "find", "a.fa", "-o", name)
    lines = [row for row in cells(gzip.decompress((tmp_path / name).read_bytes()).decode()) if len(row) > 1]
    file = pysam.TabixFile(str(tmp_path / name))
    assert file.contigs == ["z", "a"] and len(lines) > 10
    for row in lines:
        start, end = int(row[first]) - base, int(row[last])
        found = [list(file.fetch(row[0], at, at + 1)) for at in (start - 1, start, end - 1, end)]
        assert found == [[], ["\t".join(row)], ["\t".join(row)], []]


@pytest.mark.parametrize("length, index", [(200_000_000, "tbi"), (3_000_000_000, "csi")])
def test_an_index_serves_many_blocks(mendov, tmp_path, length, index):
    rng = random.Random(1)
    starts = [(rng.choice("abc"), rng.randrange(length)) for _ in range(9000)]
    (tmp_path / "a.bed").write_text("".join(f"{name}\t{at}\t{at + 500}\n" for name, at in starts))
    mendov("cpg", "annotate", "a.bed", "--flanks", "f.bed.gz")
    rows = cells(gzip.decompress((tmp_path / "f.bed.gz").read_bytes()).decode())
    file = pysam.TabixFile(str(tmp_path / "f.bed.gz"), index=str(tmp_path / f"f.bed.gz.{index}"))
    for name, at in [place for place in starts if place[1] < 2_000_000_000][:150]:
        end = at + rng.choice([3000, 1_000_000])
        expected = [row for row in rows if row[0] == name and int(row[1]) < end and at < int(row[2])]
        assert cells("\n".join(file.fetch(name, at, end))) == expected


@pytest.mark.skipif(not shutil.which("bedtools"), reason="bedtools is not installed")
def test_distances_are_those_of_bedtools(mendov, tmp_path):
    rng = random.Random(1)
    for name, count, longest in [("islands.bed", 2000, 900), ("starts.bed", 500, 1)]:
        rows = (
            f"c\t{at}\t{at + rng.randint(1, longest)}\tn{at}\t0\t{rng.choice('+-')}\n"
            for at in sorted(rng.sample(range(1_000_000), count))
        )
        (tmp_path / name).write_text("".join(rows))
    command = "bedtools closest -a islands.bed -b starts.bed -D b".split()
    closest = cells(subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout)
    found = cells(mendov("cpg", "annotate", "islands.bed", "--genes", "starts.bed"))[1:]
    assert len(found) == 2000
    assert {(row[3], row[4], row[8]) for row in found} <= {(row[3], row[9], row[12]) for row in closest}
