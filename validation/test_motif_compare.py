"""Comparisons of motifs against memelite's Tomtom, whose columns score by Euclidean distance."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parent.parent
JASPAR = ROOT / os.environ.get("MENDOV_DATA", "absent") / "motif/jaspar/JASPAR2024_CORE_vertebrates.meme"


@pytest.mark.skipif(not JASPAR.exists(), reason="needs MENDOV_DATA")
def test_p_values_and_offsets_are_near_tomtoms(mendov):
    memelite = pytest.importorskip("memelite")
    motifs = memelite.io.read_meme(str(JASPAR))
    p, _, offsets, _, strands = memelite.tomtom(list(motifs.values()), list(motifs.values()), n_jobs=1)
    table = mendov("motif", "compare", JASPAR, "-m", JASPAR, "--q-value", 1)
    ours = pd.read_csv(io.StringIO(table), sep="\t")
    first = ours.groupby("query").head(1)
    assert (first["query"] == first["motif"]).all()

    places = {title.split()[0]: place for place, title in enumerate(motifs)}
    pairs = ours["query"].map(places).to_numpy(), ours["motif"].map(places).to_numpy()
    # Ours are larger where the aligned columns correlate poorly.
    is_in_range = p[pairs] > 1e-15
    assert np.corrcoef(np.log(ours["p"][is_in_range]), np.log(p[pairs][is_in_range]))[0, 1] > 0.97
    # Palindromes match on either strand.
    is_clear = (p[pairs] < 1e-4) & ((ours["strand"] == "-") == (strands[pairs] == 1))
    assert is_clear.sum() > 10_000 and (ours["offset"] == offsets[pairs])[is_clear].mean() > 0.999
