"""`pair align`, `pair score` and `pair matrix` against Biopython."""

import csv
import io
import random

import pytest
from Bio import Align
from Bio.Align import substitution_matrices

PROTEIN, DNA = "ACDEFGHIKLMNPQRSTVWY" * 4 + "BZX*", "ACGT" * 12 + "NRYSWKMBDHV"
MODES = {"--local": "local", "--global": "global", "--free-ends": "global"}


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def family(letters, count, rng):
    """Unrelated sequences, and copies of one with stretches replaced."""
    ancestor = rng.choices(letters, k=200)
    for i in range(count):
        sequence = list(ancestor) if i % 2 else rng.choices(letters, k=rng.randrange(1, 250))
        for _ in range(rng.randrange(12)):
            start = rng.randrange(len(sequence))
            sequence[start : start + rng.randrange(9)] = rng.choices(letters, k=rng.randrange(1, 9))
        yield "".join(sequence)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "letters", "gap_open", "extend"),
    [
        ("BLOSUM62", PROTEIN, 11, 1),
        ("BLOSUM50", PROTEIN, 8, 8),
        ("PAM250", PROTEIN, 10, 0.5),
        ("NUC.4.4", DNA, 16, 4),
        ("HOXD70", "ACGT", 430, 30),
        ("GONNET1992", PROTEIN[:20], 5.2, 0.15),
    ],
)
def test_scores_and_alignments(mendov, tmp_path, name, letters, gap_open, extend, mode):
    rng, matrix = random.Random(name), substitution_matrices.load(name)
    (tmp_path / "matrix.txt").write_text(format(matrix))
    sequences = list(family(letters, 44, rng))
    for file, numbers in (("a.fa", range(4)), ("b.fa", range(4, 44))):
        (tmp_path / file).write_text("".join(f">{i}\n{sequences[i]}\n" for i in numbers))
    aligner = Align.PairwiseAligner(
        mode=MODES[mode], substitution_matrix=matrix, open_gap_score=-gap_open, extend_gap_score=-extend
    )
    if mode == "--free-ends":
        aligner.end_gap_score = 0
    flags = ["--matrix", "matrix.txt", "--gap-open", gap_open, "--gap-extend", extend, "--e-values", "none"]
    rows = table(mendov("pair", "align", "a.fa", "b.fa", mode, "--format", "alignments", *flags))
    assert len(rows) == 160
    for row in rows:
        pair = [sequences[int(row[side])] for side in ("query", "target")]
        assert float(row["score"]) == pytest.approx(aligner.score(*pair), abs=1e-6)
        for side, sequence in zip(("query", "target"), pair, strict=True):
            part = sequence[int(row[f"{side}_start"]) - 1 : int(row[f"{side}_end"])]
            assert row[f"{side}_row"].replace("-", "").strip(".") == part
    if mode != "--local":
        theirs = aligner.align(sequences[1], sequences[5])[0]
        ends = [mode] if mode == "--free-ends" else []
        scored = table(mendov("pair", "score", "--seq", theirs[0], "--seq", theirs[1], *ends, *flags))
        assert float(scored[0]["score"]) == pytest.approx(theirs.score, abs=1e-6)


@pytest.mark.parametrize(
    "name",
    [
        "BLOSUM45",
        "BLOSUM50",
        "BLOSUM62",
        "BLOSUM80",
        "BLOSUM90",
        "PAM30",
        "PAM70",
        "PAM250",
        "NUC.4.4",
        "HOXD70",
    ],
)
def test_built_in_matrices(mendov, name):
    ours, theirs = (
        substitution_matrices.read(io.StringIO(mendov("pair", "matrix", name))),
        substitution_matrices.load(name),
    )
    assert all(ours[a][b] == theirs[a][b] for a in theirs.alphabet for b in theirs.alphabet)
