"""The chromatin verbs against ChromHMM on random reads, and its reading of mendov's files."""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyBigWig
import pysam
import pytest

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SIZES = {"chr1": 300_150, "chr2": 120_000, "chr10": 50_099, "chrM": 16_571, "tiny": 150}
needs_chromhmm = pytest.mark.skipif(not shutil.which("ChromHMM"), reason="needs ChromHMM")


def chromhmm(folder, command):
    subprocess.run(["ChromHMM", *command.split()], cwd=folder, check=True, capture_output=True)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write_reads(stem, seed, chroms):
    """The same reads as BED and as BAM. Some are in peaks, at the ends, or in pairs."""
    rng, header = np.random.default_rng(seed), {"SQ": [{"SN": name, "LN": n} for name, n in SIZES.items()]}
    with (
        open(stem.with_suffix(".bed"), "w") as bed,
        pysam.AlignmentFile(stem.with_suffix(".bam"), "wb", header=header) as bam,
    ):
        for chrom in chroms:
            last = SIZES[chrom] - 60
            peaks = np.repeat(rng.integers(0, last, 8), [3, 4, 5, 6, 8, 12, 20, 400])
            for start in sorted([*rng.integers(0, last, last // 150), *peaks, 0, 0, 30, last, last]):
                read = pysam.AlignedSegment(bam.header)
                read.query_name, read.reference_name, read.reference_start = "r", chrom, start
                read.flag = rng.choice([0, 16, 1024, 256 + 16, 99, 83, 147, 163, 65])
                read.cigarstring = rng.choice(["50M", "5S30M2I10M", "20M9D20M"])
                if read.is_paired:
                    read.next_reference_name, read.next_reference_start = chrom, start
                    read.template_length = rng.integers(60, 500) * (-1 if read.is_reverse else 1)
                bam.write(read)
                bed.write(f"{chrom}\t{start}\t{read.reference_end}\tr\t0\t{'+-'[read.is_reverse]}\n")


@needs_chromhmm
@pytest.mark.parametrize(
    ("kind", "controls", "ours", "theirs"),
    [
        ("bed", False, "", ""),
        ("bed", True, "", ""),
        ("bam", True, "", ""),
        ("bam", False, "--mixed", "-mixed"),
        ("bam", True, "--center --strict", "-center -strictthresh"),
        ("bed", True, "--bin 500 --shift 73 --poisson-p 0.01", "-b 500 -n 73 -p 0.01"),
        ("bed", False, "--min-fold 5.5 --min-reads 6.5", "-f 5.5 -g 6.5"),
        ("bed", False, "--peaks", "-peaks"),
    ],
)
def test_binarised_files_are_the_same(mendov, tmp_path, kind, controls, ours, theirs):
    (tmp_path / "sizes").write_text("".join(f"{name}\t{length}\n" for name, length in SIZES.items()))
    files = {"a": "chr1 chr2", "b": "chr1 chr10 chrM tiny", "c": "chr2", "i": "chr1 chr2 chr10", "j": "chr1"}
    for seed, (name, chroms) in enumerate(files.items()):
        write_reads(tmp_path / name, seed, chroms.split())
    rows = ["A x a i", "A x c j", "A Y b i", "B x c i", "B z a i"]
    cells = [
        [*row.split()[:2], *(f"{name}.{kind}" for name in row.split()[2 : 3 + controls])] for row in rows
    ]
    (tmp_path / "design").write_text("".join("\t".join(row) + "\n" for row in cells))
    mendov("chromatin", "binarize", "design", "--sizes", "sizes", "-o", "ours", *ours.split())
    chromhmm(tmp_path, f"Binarize{kind.title()} {theirs} sizes . design theirs")
    expected, found = contents(tmp_path / "theirs"), contents(tmp_path / "ours")
    found = {name: text for name, text in found.items() if not name.endswith("_bin_width.txt")}
    assert sorted(found) == sorted(expected)
    assert [name for name in found if found[name] != expected[name]] == []


@needs_chromhmm
def test_chromhmm_makes_the_same_files_of_a_model_that_mendov_learned(mendov, tmp_path):
    (tmp_path / "binary").mkdir()
    lines = gzip.decompress((EXAMPLES / "K562_chr11_binary.txt.gz").read_bytes()).decode().splitlines()
    for part, chrom in enumerate(["chr1", "chr10", "chr11", "chr2"]):
        rows = [row[:-1] + "2" if part == 1 else row for row in lines[2 + 10_000 * part :][:10_000]]
        (tmp_path / f"binary/A_{chrom}_binary.txt").write_text(
            "\n".join([f"A\t{chrom}", lines[1], *rows, ""])
        )
    (tmp_path / "anchors.txt").write_text("".join(f"chr1\t{n * 997}\t{'+-'[n % 2]}\n" for n in range(2010)))
    shutil.copy(EXAMPLES / "chr11_genes.bed", tmp_path)
    features = ["--annotations", "chr11_genes.bed", "--anchors", "anchors.txt"]
    mendov(
        "chromatin",
        "learn",
        "binary",
        "--states",
        6,
        "--posteriors",
        "--state-by-line",
        *features,
        "-o",
        "ours",
    )
    chromhmm(tmp_path, "MakeSegmentation -printposterior -printstatebyline ours/model_6.txt binary theirs")
    chromhmm(
        tmp_path, "OverlapEnrichment -noimage theirs/A_6_segments.bed chr11_genes.bed theirs/A_6_overlap"
    )
    chromhmm(
        tmp_path,
        "NeighborhoodEnrichment -noimage theirs/A_6_segments.bed anchors.txt theirs/A_6_anchors_neighborhood",
    )
    theirs = sorted(path for path in (tmp_path / "theirs").rglob("*") if path.is_file())
    assert len(theirs) == 11
    for path in theirs:
        own = tmp_path / "ours" / path.relative_to(tmp_path / "theirs")
        assert own.read_text().splitlines() == path.read_text().splitlines(), path.name


def test_a_bigwig_of_coverage_gives_about_the_reads_of_each_bin(mendov, tmp_path):
    depths = np.random.default_rng(1).poisson(3, 4000).repeat(25).astype(float)
    with pyBigWig.open(str(tmp_path / "a.bw"), "w") as track:
        track.addHeader([("chr1", 100_150)])
        track.addEntries("chr1", 0, values=depths[::25].tolist(), span=25, step=25)
    (tmp_path / "design").write_text("A\tm\ta.bw\n")
    (tmp_path / "sizes").write_text("chr1\t100150\n")
    mendov("chromatin", "binarize", "design", "--sizes", "sizes", "--counts", "-o", "out")
    counts = np.loadtxt(tmp_path / "out/A_chr1_signal.txt", skiprows=2)
    reads = depths.reshape(-1, 200).sum(axis=1) / 25
    scale = counts.sum() / reads.sum()
    assert 0.8 < scale < 1.2 and np.abs(counts - scale * reads).max() < 0.7
