"""The five search commands against HMMER's own, and their reports against Biopython's parser."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from Bio import AlignIO, SearchIO

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
DATA = ROOT / os.environ.get("MENDOV_DATA", "none") / "profile"
pytestmark = pytest.mark.skipif(not shutil.which("nhmmer"), reason="needs HMMER")


@pytest.fixture
def both(mendov, tmp_path):
    """Runs one command line in both programs. An output named `@.x` becomes `ours.x` and `theirs.x`."""

    def run(*arguments):
        mendov(*(str(word).replace("@", "ours") for word in arguments))
        theirs = [str(word).replace("@", "theirs") for word in arguments]
        subprocess.run(theirs, cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)

    family = (EXAMPLES / "fn3.fa").read_text()
    letters = family.splitlines()[1::2]
    (tmp_path / "db.fa").write_text(
        f"{family}>two with a note\n{letters[0]}GSGSGSG{letters[2]}\n>none\nMKKH\n"
    )
    (tmp_path / "q.fa").write_text(f">a first\n{letters[0]}\n>b\n{letters[1]}\n")
    mendov("profile", "build", EXAMPLES / "fn3.sto", "-o", "fn3.hmm")
    subprocess.run(["hmmpress", "fn3.hmm"], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    return run


def rows(path):
    return [line.split() for line in path.read_text().splitlines() if line and not line.startswith("#")]


def parsed(path):
    """What Biopython finds in a report, by query and hit."""
    found = {}
    for query in SearchIO.parse(path, "hmmer3-text"):
        found[query.id] = (query.program, query.seq_len, query.description)
        for hit in query:
            domains = [
                (d.query_range, d.hit_range, str(d.query.seq), str(d.hit.seq), d.is_included) for d in hit
            ]
            found[query.id, hit.id] = (hit.description, round(hit.bitscore / 2), domains)
    return found


@pytest.mark.parametrize(
    "command",
    [
        "hmmsearch fn3.hmm",
        "hmmsearch --cut_tc --acc --notextw fn3.hmm",
        "hmmsearch --nonull2 --nobias -T 30 --incT 50 fn3.hmm",
        "hmmscan --domE 1e-12 fn3.hmm",
        "phmmer -T 15 --incT 20 --incdomT 20 --max q.fa",
        "phmmer -T 15 --incT 20 --incdomT 20 --max --mx BLOSUM45 --popen 0.05 --pextend 0.6 q.fa",
    ],
)
def test_biopython_finds_the_same_in_both_reports(both, tmp_path, command):
    program, *rest = command.split()
    both(program, "-o", "@.txt", *rest, "db.fa")
    ours, theirs = parsed(tmp_path / "ours.txt"), parsed(tmp_path / "theirs.txt")
    same = sum(ours.get(key) == value for key, value in theirs.items())
    assert len(theirs) > 50 and same >= 0.97 * max(len(ours), len(theirs))


def test_pfams_table_and_the_alignment_are_hmmsearchs(both, tmp_path):
    both("hmmsearch", "--pfamtblout", "@.tbl", "-A", "@.sto", "-T", "60", "fn3.hmm", "db.fa")
    assert sorted(rows(tmp_path / "ours.tbl")) == sorted(rows(tmp_path / "theirs.tbl"))
    ours, theirs = (AlignIO.read(tmp_path / f"{who}.sto", "stockholm") for who in ("ours", "theirs"))

    def matches(alignment):
        marks = alignment.column_annotations["reference_annotation"]
        return {
            row.id: [a for a, mark in zip(row.seq, marks, strict=True) if mark == "x"] for row in alignment
        }

    assert matches(ours) == matches(theirs) and ours.get_alignment_length() == theirs.get_alignment_length()


def test_rounds_include_what_jackhmmers_do(both, tmp_path):
    both("jackhmmer", "-N", "3", "--tblout", "@.tbl", "q.fa", "db.fa")
    ours, theirs = (
        {(row[0], row[2]) for row in rows(tmp_path / f"{who}.tbl") if float(row[4]) < 1e-3}
        for who in ("ours", "theirs")
    )
    assert len(ours & theirs) >= 0.95 * len(ours | theirs) > 150


def test_alu_copies_are_nhmmers(both, tmp_path):
    genome = gzip.decompress((EXAMPLES / "chr20_slice.fa.gz").read_bytes())
    (tmp_path / "genome.fa").write_bytes(genome[:300_000])
    alu = (
        "GGCCGGGCGCGGTGGCTCACGCCTGTAATCCCAGCACTTTGGGAGGCCGAGGCGGGCGGATCACGAGGTCAGGAGATCGAGACCATCCTGGCTAACACGG"
    )
    (tmp_path / "alu.fa").write_text(f">alu\n{alu}\n")
    subprocess.run(["nhmmer", "--hmmout", "alu.hmm", "alu.fa", "alu.fa"], cwd=tmp_path, check=True)
    both("nhmmer", "-E", "1e-3", "--tblout", "@.tbl", "alu.hmm", "genome.fa")
    ours, theirs = (
        {(*row[6:8], row[11]): float(row[13]) for row in rows(tmp_path / f"{who}.tbl")}
        for who in ("ours", "theirs")
    )
    close = sum(abs(ours.get(place, 0) - bits) < 0.5 for place, bits in theirs.items())
    assert close >= 0.9 * max(len(ours), len(theirs)) > 100


@pytest.mark.skipif(not DATA.exists(), reason="needs MENDOV_DATA")
@pytest.mark.parametrize("flags", ["", "-Z 7 --crick", "--nonull2 --w_length 900"])
def test_made1_has_nhmmers_tables(both, tmp_path, flags):
    files = [DATA / "dna/MADE1.hmm", DATA / "dna/dna_target.fa"]
    both("nhmmer", "-E", "0.01", "--tblout", "@.tbl", "--dfamtblout", "@.dfam", *flags.split(), *files)
    for kind in ("tbl", "dfam"):
        assert rows(tmp_path / f"ours.{kind}") == rows(tmp_path / f"theirs.{kind}") != []


def test_a_profile_of_hmmer_2_scores_as_in_hmmsearch(both, tmp_path):
    old = subprocess.run(["hmmconvert", "-2", "fn3.hmm"], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "old.hmm").write_bytes(old.stdout)
    both("hmmsearch", "-T", "30", "--tblout", "@.tbl", "old.hmm", "db.fa")
    ours, theirs = (
        {row[0]: float(row[5]) for row in rows(tmp_path / f"{who}.tbl")} for who in ("ours", "theirs")
    )
    assert ours == pytest.approx(theirs, abs=0.5)
