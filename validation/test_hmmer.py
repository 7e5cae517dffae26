"""Profiles, alignments and searches against HMMER, through pyhmmer, and Biopython's readers."""

import csv
import gzip
import os
from pathlib import Path

import pyhmmer
import pytest
from Bio import AlignIO, SearchIO

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / os.environ.get("MENDOV_DATA", "none") / "profile"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="needs MENDOV_DATA")
AMINO = pyhmmer.easel.Alphabet.amino()


def profile(path):
    with pyhmmer.plan7.HMMFile(path) as file:
        return file.read()


def sequences(path):
    with pyhmmer.easel.SequenceFile(path, digital=True, alphabet=AMINO) as file:
        return file.read_block()


def hmmbuild(path):
    with pyhmmer.easel.MSAFile(path, digital=True, alphabet=AMINO) as file:
        alignment = file.read()
    alignment.name = alignment.name or "seed"
    return pyhmmer.plan7.Builder(AMINO).build_msa(alignment, pyhmmer.plan7.Background(AMINO))[0]


def hmmsearch(hmm, targets, **options):
    return next(pyhmmer.hmmsearch([hmm], targets, cpus=1, **options))


def table(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def test_a_built_profile_is_hmmbuilds(mendov, tmp_path):
    mendov("profile", "build", ROOT / "examples/fn3.sto", "-o", "a.hmm")
    ours, theirs = profile(tmp_path / "a.hmm"), hmmbuild(ROOT / "examples/fn3.sto")
    assert (ours.M, ours.cutoffs.gathering) == (theirs.M, theirs.cutoffs.gathering)
    for node in range(1, ours.M):
        for part in ("match_emissions", "transition_probabilities"):
            assert list(getattr(ours, part)[node]) == pytest.approx(
                list(getattr(theirs, part)[node]), abs=0.005
            )
    assert ours.evalue_parameters.f_tau == pytest.approx(theirs.evalue_parameters.f_tau, abs=0.4)


def test_an_alignment_and_its_confidence_are_hmmaligns(mendov, tmp_path):
    family = ROOT / "examples/fn3.fa"
    mendov("profile", "train", family, "-o", "a.hmm")
    mendov("profile", "align", "-m", "a.hmm", family, "-o", "ours.sto")
    with open(tmp_path / "theirs.sto", "wb") as file:
        pyhmmer.hmmalign(profile(tmp_path / "a.hmm"), sequences(family)).write(file, "stockholm")
    ours, theirs = (AlignIO.read(tmp_path / name, "stockholm") for name in ("ours.sto", "theirs.sto"))

    def marks(row):
        both = zip(row.seq, row.letter_annotations["posterior_probability"], strict=True)
        return [(letter, mark) for letter, mark in both if letter not in "-."]

    same = [
        a == b for x, y in zip(ours, theirs, strict=True) for a, b in zip(marks(x), marks(y), strict=True)
    ]
    assert sum(same) > 0.995 * len(same)


@pytest.mark.parametrize("scan", [False, True])
def test_biopython_reads_both_tables(mendov, tmp_path, scan):
    mendov("profile", "build", ROOT / "examples/fn3.sto", "-o", "a.hmm")
    flags = ["--tblout", "a.tbl", "--domtblout", "a.dom", *["--scan"] * scan]
    rows = table(mendov("profile", "search", "-m", "a.hmm", ROOT / "examples/fn3.fa", *flags))
    for name, layout in [
        ("a.tbl", "hmmer3-tab"),
        ("a.dom", "hmmscan3-domtab" if scan else "hmmsearch3-domtab"),
    ]:
        hits = [hit for query in SearchIO.parse(tmp_path / name, layout) for hit in query]
        assert [hit.id for hit in hits] == [row["profile" if scan else "target"] for row in rows]
        assert [hit.bitscore for hit in hits] == pytest.approx(
            [float(row["score_bits"]) for row in rows], abs=0.051
        )


@pytest.fixture(scope="module")
def uniprot(tmp_path_factory):
    path = tmp_path_factory.mktemp("uniprot") / "uniprot.fa"
    path.write_bytes(gzip.decompress((DATA / "uniprot20k.fa.gz").read_bytes()))
    return path, sequences(path)


@needs_data
def test_a_search_finds_hmmsearchs_hits_and_domains(mendov, uniprot):
    paths = sorted(DATA.glob("hmm/*.hmm"))
    models = [flag for path in paths for flag in ("-m", path)]
    ours = {
        (row["target"], row["profile"]): row
        for row in table(mendov("profile", "search", *models, uniprot[0]))
    }
    theirs, domains = {}, []
    for hmm in map(profile, paths):
        for hit in hmmsearch(hmm, uniprot[1]).reported:
            theirs[hit.name, hmm.name] = hit
            if hit.score >= hmm.cutoffs.gathering1:
                kept = [domain.alignment for domain in hit.domains if domain.score >= hmm.cutoffs.gathering2]
                domains += [((hit.name, hmm.name), part.target_from, part.target_to) for part in kept]

    def share(answers):
        return sum(answers) / len(answers)

    assert share([key in ours for key, hit in theirs.items() if hit.evalue < 1e-3]) >= 0.995
    assert share([key in theirs for key, row in ours.items() if float(row["e_value"]) < 1e-3]) >= 0.995
    assert (
        share([abs(float(ours[key]["score_bits"]) - theirs[key].score) < 1 for key in ours.keys() & theirs])
        > 0.99
    )
    found = {}
    for row in table(mendov("profile", "search", *models, uniprot[0], "--cut-ga")):
        found.setdefault((row["target"], row["profile"]), []).append(
            (int(row["target_start"]), int(row["target_end"]))
        )
    agree = [
        any(min(end, b) - max(start, a) >= 0.8 * max(end - start, b - a) for a, b in found.get(key, []))
        for key, start, end in domains
    ]
    assert sum(agree) >= 0.99 * max(len(domains), sum(map(len, found.values())))


@needs_data
@pytest.mark.parametrize("seed", sorted(DATA.glob("seed/*.sto")), ids=lambda path: path.stem)
def test_hmmsearch_finds_as_much_with_our_profiles(mendov, tmp_path, uniprot, seed):
    mendov("profile", "build", seed, "-o", "a.hmm")
    ours, theirs = (
        {hit.name for hit in hmmsearch(hmm, uniprot[1], E=1e-5).reported}
        for hmm in (profile(tmp_path / "a.hmm"), hmmbuild(seed))
    )
    assert len(ours & theirs) >= 0.98 * len(theirs)
