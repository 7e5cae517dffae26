"""Runs of homozygosity against a plain forward-backward, and Python's forms of the inputs."""

from pathlib import Path

import numpy as np
import pytest
from mendov import pop
from numpy.testing import assert_allclose, assert_array_equal

EXAMPLE = Path(__file__).parents[2] / "examples/europeans.vcf.gz"


def vcf(chrom, positions, frequencies, calls):
    names = "".join(f" p{person}" for person in range(calls.shape[1]))
    cells = np.array(["0/0", "0/1", "1/1", "./."])[calls]
    rows = (
        f"{chrom} {position} . A C . . AF={frequency} GT {' '.join(row)}\n"
        for position, frequency, row in zip(positions, frequencies, cells, strict=True)
    )
    header = f"##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT{names}\n"
    return (header + "".join(rows)).replace(" ", "\t")


def sparse_cohort(seed):
    """Sites so far apart that each is a block of its own, with all its evidence."""
    rng = np.random.default_rng(seed)
    positions, frequencies = (
        np.cumsum(rng.integers(100, 150, 300)) * 1000,
        rng.uniform(0.2, 0.8, 300).round(3),
    )
    alleles = (rng.random((2, 300, 70)) < frequencies[:, None]).astype(int)
    for person, start in enumerate(rng.integers(0, 250, 70)):
        alleles[1, start : start + 50, person] = alleles[0, start : start + 50, person]
    return positions, frequencies, np.where(rng.random((300, 70)) < 0.02, 3, alleles.sum(axis=0))


def posteriors(positions, p, calls):
    """The model as the manual gives it, by site and person."""
    q = 1 - p
    inside, outside = (
        np.array(truly) * 0.999 + (1 - np.array(truly)) * 0.0005
        for truly in ([q, 0 * p, p], [q * q, 2 * p * q, p * p])
    )
    ratios = np.vstack([0.997 * inside / outside + 0.003, np.ones(len(p))]).T
    ratios = np.take_along_axis(ratios, calls, axis=1)
    weights, usual = np.stack([np.ones_like(ratios), ratios], axis=2), np.array([0.95, 0.05])
    evidence = (q * np.log(inside[0] / outside[0]) + p * np.log(inside[2] / outside[2])).sum()
    mean_run = np.clip(20 * np.ptp(positions) / evidence, 2e6, 1e7)
    moves = [kept * np.eye(2) + (1 - kept) * usual for kept in np.exp(-np.diff(positions) / mean_run / 0.95)]
    alpha, beta = [usual * weights[0]], [np.ones_like(weights[0])]
    for site, move in enumerate(moves, 1):
        alpha.append(alpha[-1] @ move * weights[site])
        beta.append((beta[-1] * weights[-site]) @ moves[-site].T)
    both = np.array(alpha) * np.array(beta[::-1])
    return both[:, :, 1] / both.sum(axis=2)


@pytest.mark.parametrize("seed", range(3))
def test_confidence_is_the_mean_posterior_of_the_textbook(seed):
    positions, frequencies, calls = sparse_cohort(seed)
    found = pop.roh(vcf(1, positions, frequencies, calls), frequency_field="AF")
    compared = 0
    for person, expected in enumerate(posteriors(positions, frequencies, calls).T):
        # Scores are rounded, which may tip a site that is close to a half.
        if np.abs(expected - 0.5).min() < 0.05:
            continue
        ends = np.flatnonzero(np.diff(expected > 0.5, prepend=False, append=False)).reshape(-1, 2)
        own = found["sample"] == f"p{person}"
        assert_allclose(found["confidence"][own], [expected[a:b].mean() for a, b in ends], atol=0.02)
        assert_allclose(found["start"][own], positions[ends[:, 0]], atol=400_000)
        assert_allclose(found["end"][own], positions[ends[:, 1] - 1], atol=400_000)
        compared += len(ends)
    assert compared >= 20


def test_genotypes_may_be_a_list_and_a_map_may_be_columns(tmp_path):
    texts = [vcf(chrom, *sparse_cohort(chrom)) for chrom in (1, 2)]
    (tmp_path / "a,b.vcf").write_text(texts[0])
    files = [str(tmp_path / "a,b.vcf"), texts[1]]
    both = pop.roh(files, inbreeding=True, plot=True)
    assert_array_equal(both["start"][both["chrom"] == "1"], pop.roh(files[0])["start"])
    assert both.extras["inbreeding"]["length"].sum() == both["length"].sum() and both.picture
    assert pop.hwe(files).sites == 600
    even = {"chrom": [1, 1, 2, 2], "position": [1, 1_000_001] * 2, "cM": [0.0, 1.0] * 2}
    assert_array_equal(pop.roh(files, map=even)["start"], both["start"])
    with pytest.raises(ValueError, match="same samples"):
        pop.roh([EXAMPLE, texts[0]])
