"""Fits over numbers against published results, on the files under MENDOV_DATA."""

import csv
import os
from itertools import groupby
from pathlib import Path

import pytest
import tomllib

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / os.environ.get("MENDOV_DATA", "none") / "signals"
pytestmark = pytest.mark.skipif(not DATA.exists(), reason="needs MENDOV_DATA")
STRAINS = ["gm01524", "gm01750", "gm03134", "gm03563", "gm04435", "gm05296", "gm13330"]


@pytest.mark.parametrize("seed", range(3))
def test_the_lamb_has_its_published_rates(mendov, seed):
    """The published fit has a stationary start, so a free one is a little more likely."""
    text = mendov(
        "hmm", "train", "--states", 2, "--family", "poisson", "--seed", seed, DATA / "classic/lamb.tsv"
    )
    log_likelihood = float(text.split("# log_likelihood = ")[1].split()[0])
    assert -177.51884 < log_likelihood < -177.4
    means = [state["emit"]["movements"]["mean"] for state in tomllib.loads(text)["state"]]
    assert means == pytest.approx([0.25637, 3.11475], rel=0.01)


@pytest.mark.parametrize("strain", STRAINS)
def test_coriell_changes_of_nine_probes_are_found(mendov, tmp_path, strain):
    """A probe is called if its state's mean is nearer to a gain or a loss than to two copies."""
    path = DATA / f"copy_number/coriell/{strain}.tsv"
    data = [path, "--columns", "LogRatio", "--id-column", "Chromosome"]
    mendov("hmm", "train", "--states", 4, "--family", "student-t", *data, "-o", "m.toml")
    states = tomllib.loads((tmp_path / "m.toml").read_text())["state"]
    means = {state["name"]: state["emit"]["LogRatio"]["mean"] for state in states}
    calls = []
    for _, start, end, name in map(str.split, mendov("hmm", "decode", "-m", "m.toml", *data).splitlines()):
        calls += ["Trisomy" if means[name] > 0.25 else "Monosomy" if means[name] < -0.25 else "Normal"] * (
            int(end) - int(start)
        )
    probes = list(zip(csv.DictReader(path.open(), delimiter="\t"), calls, strict=True))
    probes = [(row["Chromosome"], row["Statut"], call) for row, call in probes if row["LogRatio"] != "NA"]
    # The known states ignore sex: one strain has twice the X of its reference.
    normal = [call for chromosome, truth, call in probes if truth == "Normal" and chromosome != "23"]
    assert normal.count("Normal") > 0.99 * len(normal)
    for (_, truth), run in groupby(probes, lambda probe: probe[:2]):
        own = [call for _, _, call in run]
        assert truth == "Normal" or len(own) < 9 or own.count(truth) > len(own) / 2
