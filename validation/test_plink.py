"""`pop hwe` against PLINK 2 on the 1000 Genomes files under MENDOV_DATA."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parent.parent / os.environ.get("MENDOV_DATA", "none") / "popgen/1kg"
FILES = sorted(
    path for path in FOLDER.glob("*") if path.suffix in (".gz", ".bcf", ".bed") and "chrX" not in path.name
)


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
@pytest.mark.parametrize("midp", [False, True])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_counts_and_p_values_are_those_of_plink2(mendov, tmp_path, path, midp):
    source = {".gz": ["--vcf", path], ".bcf": ["--bcf", path], ".bed": ["--bfile", path.with_suffix("")]}
    flags = ["--max-alleles", "2", "--allow-extra-chr", "--memory", "2000", "--hardy", *["midp"] * midp]
    subprocess.run(["plink2", *source[path.suffix], *flags], cwd=tmp_path, check=True, capture_output=True)
    theirs = list(csv.DictReader((tmp_path / "plink2.hardy").read_text().splitlines(), delimiter="\t"))
    table = mendov("pop", "hwe", path, *["--midp"] * midp)
    ours = [row for row in csv.DictReader(table.splitlines(), delimiter="\t") if "," not in row["alt"]]
    assert ours
    for own, peer in zip(ours, theirs, strict=True):
        assert [own["hom_ref"], own["het"], own["hom_alt"]] == [
            peer["HOM_A1_CT"],
            peer["HET_A1_CT"],
            peer["TWO_AX_CT"],
        ]
        assert float(own["p"]) == float(peer["MIDP" if midp else "P"]), own
