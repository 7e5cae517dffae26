"""Motif files and scans against Biopython, the MEME Suite's C code and MOODS."""

import csv
import gzip
import io
import os
from pathlib import Path

import MOODS.scan
import MOODS.tools
import numpy as np
import pytest
from Bio import motifs
from pymemesuite.common import MotifFile, Sequence
from pymemesuite.fimo import FIMO

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
JASPAR = ROOT / os.environ.get("MENDOV_DATA", "absent") / "motif/jaspar/JASPAR2024_CORE_vertebrates.jaspar"


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.fixture
def letters(example, tmp_path):
    text = "".join(gzip.decompress(example.read_bytes()).decode().splitlines()[1:])[:200_000]
    (tmp_path / "part.fa").write_text(f">part\n{text}\n")
    return text


@pytest.mark.parametrize("name", ["crp18.fa", "lipocalin5.fa"])
def test_peers_read_what_find_writes(mendov, tmp_path, name):
    mendov("motif", "find", EXAMPLES / name, "--motifs", 2, "-o", "m.meme")
    blocks = (tmp_path / "m.meme").read_text().split("MOTIF ")[1:]
    with MotifFile(str(tmp_path / "m.meme")) as file:
        theirs, background = list(file), file.background
    assert len(theirs) == len(blocks) == 2
    for block, motif in zip(blocks, theirs, strict=True):
        assert motif.accession.decode() == block.split()[0]
        ours, sites = np.loadtxt(block.splitlines()[2:]), int(block.split("nsites=")[1].split()[0])
        smoothed = (ours * sites + 0.1 * np.array(background.frequencies)) / (sites + 0.1)
        assert np.allclose(np.array(motif.frequencies), smoothed, atol=1e-5)
    if name == "crp18.fa":  # Biopython's reader of this format knows only nucleotides.
        with open(tmp_path / "m.meme") as file:
            theirs = list(motifs.parse(file, "minimal"))
        assert [motif.name for motif in theirs] == [block.split()[0] for block in blocks]
        for block, motif in zip(blocks, theirs, strict=True):
            frequencies = np.array([motif.pwm[letter] for letter in "ACGT"]).T
            assert np.allclose(frequencies, np.loadtxt(block.splitlines()[2:]), atol=1e-5)


def test_biopythons_files_give_the_same_hits(mendov, tmp_path, letters):
    sites = [row["site"] for row in table((EXAMPLES / "crp18.sites.tsv").read_text())]
    found = []
    for kind in ["jaspar", "pfm", "transfac"]:
        (tmp_path / kind).write_text(format(motifs.create(sites), kind))
        hits = table(mendov("motif", "scan", "-m", kind, "part.fa"))
        found.append([(hit["start"], hit["score"], hit["q-value"]) for hit in hits])
    assert found[0] == found[1] == found[2] and len(found[0]) > 10


def test_scores_and_p_values_are_fimos(mendov, tmp_path, letters):
    mendov("motif", "find", EXAMPLES / "crp18.fa", "-o", "m.meme")
    with MotifFile(str(tmp_path / "m.meme")) as file:
        motif, background = file.read(), file.background
    options = [
        "--background",
        ",".join(map(str, background.frequencies)),
        "--strand",
        "given",
        "--p-value",
        2e-4,
    ]
    ours = {
        int(hit["start"]): hit for hit in table(mendov("motif", "scan", "-m", "m.meme", "part.fa", *options))
    }
    theirs = FIMO(both_strands=False).score_motif(motif, [Sequence(letters, name=b"part")], background)
    assert len(theirs.matched_elements) > 10
    for element in theirs.matched_elements:
        hit = ours[element.start]
        assert float(hit["score"]) == pytest.approx(element.score, abs=0.1)
        assert float(hit["p-value"]) == pytest.approx(element.pvalue, rel=0.1)


def random_matrices(path: Path) -> Path:
    rng = np.random.default_rng(1)
    with open(path, "w") as file:
        for width in range(5, 30):
            rows = rng.multinomial(200, rng.dirichlet([0.4] * 4, width)).T
            file.write(f">w{width} w\n")
            file.writelines(
                f"{letter} [ {' '.join(map(str, row))} ]\n" for letter, row in zip("ACGT", rows, strict=True)
            )
    return path


@pytest.mark.parametrize("source", ["random", "jaspar"])
def test_hits_are_those_of_moods(mendov, tmp_path, letters, source):
    if source == "jaspar" and not JASPAR.exists():
        pytest.skip("needs MENDOV_DATA")
    path = JASPAR if source == "jaspar" else random_matrices(tmp_path / "random.jaspar")
    with open(path) as file:
        known = list(motifs.parse(file, "jaspar"))
    ours, flat, compared = {motif.matrix_id: {} for motif in known}, [0.25] * 4, 0
    for hit in table(mendov("motif", "scan", "-m", path, "part.fa", "--background", "uniform")):
        ours[hit["motif_id"]][int(hit["start"]) - 1, hit["strand"]] = float(hit["score"])
    for motif in known:
        counts = np.array([motif.counts[letter] for letter in "ACGT"])
        counts *= counts.sum(0).mean() / counts.sum(0)
        matrix = np.log2((counts + 0.025) / (counts.sum(0) + 0.1) * 4)
        if np.prod((matrix == matrix.max(0)).mean(0)) > 1e-4:  # MOODS reports the best word even then.
            assert not ours[motif.matrix_id]
            continue
        threshold = MOODS.tools.threshold_from_p(matrix.tolist(), flat, 1e-4)
        both = MOODS.scan.scan_dna(
            letters, [matrix.tolist(), matrix[::-1, ::-1].tolist()], flat, [threshold - 0.05] * 2, 7
        )
        theirs = {
            (hit.pos, strand): hit.score for strand, hits in zip("+-", both, strict=True) for hit in hits
        }
        # Each program rounds wide matrices in its own way, so they may differ just at the threshold.
        clear = {place for place, score in theirs.items() if score > threshold + 0.05}
        assert clear <= ours[motif.matrix_id].keys()
        for place, score in ours[motif.matrix_id].items():
            assert score == pytest.approx(theirs[place], abs=0.05)
            compared += 1
    assert compared > 500
