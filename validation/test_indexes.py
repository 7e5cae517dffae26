"""A region is the same with htslib's indexes as without them."""

import random
import shutil

import pysam
import pytest


@pytest.mark.parametrize("is_compressed", [False, True])
def test_fasta(mendov, tmp_path, is_compressed):
    rng = random.Random(1)
    with open(tmp_path / "plain.fa", "w") as file:
        for name in "abc":
            letters = "".join(rng.choices("ACGT", k=200_003))
            print(f">{name} x", *(letters[at : at + 70] for at in range(0, 200_003, 70)), sep="\n", file=file)
    indexed = str(tmp_path / ("indexed.fa.gz" if is_compressed else "indexed.fa"))
    (pysam.tabix_compress if is_compressed else shutil.copy)(str(tmp_path / "plain.fa"), indexed)
    pysam.faidx(indexed)
    for region in ["a:1-50", "b:64990-131000", "c:199990-300000", "c", "b:70-71"]:
        found, expected = (mendov("cpg", "score", file, "--region", region) for file in (indexed, "plain.fa"))
        assert found == expected


@pytest.mark.parametrize("csi", [False, True])
@pytest.mark.parametrize("sexes", [[], ["--samples", "sexes.tsv"]])
def test_vcf(mendov, tmp_path, csi, sexes):
    rng, people = random.Random(1), [f"s{number}" for number in range(60)]
    (tmp_path / "sexes.tsv").write_text(
        "id\tsex\n" + "".join(f"{id}\t{'MF'[number % 2]}\n" for number, id in enumerate(people))
    )
    lines = ["##fileformat=VCFv4.2", "\t".join(["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT", *people])]
    for chrom in ["1", "2", "scaffold", "4", "5"]:
        for position in range(100, 200_000, 100):
            ploidies = (1 if chrom == "scaffold" and number % 2 == 0 else 2 for number in range(len(people)))
            calls = ("/".join(rng.choices("01", k=ploidy)) for ploidy in ploidies)
            lines.append(" ".join([f"{chrom} {position} . A C . . . GT", *calls]))
    text = "\n".join(lines).replace(" ", "\t") + "\n"
    (tmp_path / "plain.vcf").write_text(text)
    # Only a run that passes over the first chromosome gets past this call.
    (tmp_path / "indexed.vcf").write_text(text.replace("GT\t0/", "GT\t?/", 1))
    indexed = pysam.tabix_index(str(tmp_path / "indexed.vcf"), preset="vcf", csi=csi)
    for region in ["2:50000-90000", "scaffold:100-100", "5", "5:199000-900000000", "4:150-160", "4:300000"]:
        found, expected = (
            mendov("pop", "hwe", file, "--region", region, *sexes) for file in (indexed, "plain.vcf")
        )
        assert found == expected


def test_an_index_of_a_shorter_vcf_is_not_used(mendov, tmp_path):
    def compressed(name, text):
        (tmp_path / name).write_text(text)
        pysam.tabix_compress(str(tmp_path / name), str(tmp_path / f"{name}.gz"))
        return tmp_path / f"{name}.gz"

    def rows(chrom, positions):
        return "".join(f"{chrom} {at} . A C . . . GT 0/1 1/1\n" for at in positions).replace(" ", "\t")

    header = "##fileformat=VCFv4.2\n" + "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b\n".replace(
        " ", "\t"
    )
    file = compressed("a.vcf", header + rows("1", range(1, 50_000)) + rows("2", range(1, 100)))
    pysam.tabix_index(str(file), preset="vcf")
    file.write_bytes(file.read_bytes() + compressed("more", rows("2", range(200, 210))).read_bytes())
    (tmp_path / "a.vcf.gz.tbi").touch()
    assert len(mendov("pop", "hwe", file, "--region", "2:200-300").splitlines()) == 11
