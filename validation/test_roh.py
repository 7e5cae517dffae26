"""`pop roh` on what bcftools and PLINK write, and against the runs that they find."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/europeans.vcf.gz"


def run(folder, script):
    return subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
def test_frequencies_in_vcf_and_bcf_give_the_runs_of_those_counted(mendov, tmp_path):
    run(
        tmp_path,
        f"bcftools +fill-tags '{EXAMPLE}' -o a.vcf -- -t AC,AN,AF && bcftools view a.vcf -Ob -o a.bcf",
    )
    counted = set(mendov("pop", "roh", "a.bcf").splitlines())
    for file in ["a.vcf", "a.bcf"]:
        stated = set(mendov("pop", "roh", file, "--frequency-field", "AF").splitlines())
        assert len(stated & counted) > 0.95 * len(stated | counted) > 100


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="needs plink1.9")
def test_long_runs_of_plink_are_found_in_its_files_for_each_chromosome(mendov, tmp_path):
    plink = f"plink1.9 --vcf '{EXAMPLE}' --const-fid --keep-allele-order --memory 500"
    run(tmp_path, f"for c in 21 22; do {plink} --chr $c --make-bed --out c$c; done; {plink} --homozyg")
    table = mendov("pop", "roh", "c21.bed", "c22.bed")
    assert table == mendov("pop", "roh", EXAMPLE)
    ours = list(csv.DictReader(table.splitlines(), delimiter="\t"))
    theirs = [line.split() for line in (tmp_path / "plink.hom").read_text().splitlines()[1:]]
    shared = sum(
        max(0, min(int(own["end"]), int(peer[7])) - max(int(own["start"]), int(peer[6])))
        for peer in theirs
        for own in ours
        if (own["sample"], own["chrom"]) == (peer[1], peer[3])
    )
    assert shared > 0.85 * sum(int(peer[7]) - int(peer[6]) for peer in theirs) > 0
