"""Chains, population genetics and digests, against reference values."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from mendov import chain, digest, pop
from numpy.testing import assert_allclose, assert_array_equal

PLUS = [
    [0.180, 0.274, 0.426, 0.120],
    [0.171, 0.368, 0.274, 0.188],
    [0.161, 0.339, 0.375, 0.125],
    [0.079, 0.355, 0.384, 0.182],
]
MINUS = [
    [0.300, 0.205, 0.285, 0.210],
    [0.322, 0.298, 0.078, 0.302],
    [0.248, 0.246, 0.298, 0.208],
    [0.177, 0.239, 0.292, 0.292],
]


def test_every_form_of_a_chain(tmp_path):
    plus = chain.Chain(PLUS, "ACGT")
    plus.save(tmp_path / "plus.csv")
    forms = [
        plus,
        PLUS,
        np.asfortranarray(PLUS),
        plus.to_pandas(),
        pd.DataFrame(PLUS),
        scipy.sparse.coo_array(PLUS),
    ]
    forms += [
        plus.to_scipy(),
        tmp_path / "plus.csv",
        pickle.loads(pickle.dumps(plus)),
        plus.to_pandas().iloc[:, ::-1],
    ]
    for form in forms:
        assert_allclose(
            chain.stationary(form)["probability"], [0.15462561, 0.34118980, 0.34972250, 0.15446209], 1e-7
        )
    assert_allclose(chain.power([PLUS, MINUS], 2).matrix, plus.matrix @ MINUS)
    assert_allclose(
        chain.step(plus, math.inf, {"A": 0.5, "T": 0.5})["probability"], chain.stationary(plus)["probability"]
    )
    assert chain.analyze(plus, plot=True)._repr_svg_().startswith("<svg")


def test_the_gamblers_ruin():
    walk = 0.6 * np.eye(11, k=1) + 0.4 * np.eye(11, k=-1)
    walk[[0, 10]] = np.eye(11)[[0, 10]]
    table = chain.absorb(chain.Chain(walk, range(-5, 6))).to_pandas().set_index(["state", "class"])
    assert_allclose(table.loc["2", "5"], [0.9580870315, 12.90435157, 12.41312957])
    assert_allclose(chain.passage(chain.Chain(walk, range(-5, 6)), "5")["probability"][5], 0.8836363636)


def test_scoring_fitting_and_sampling_chains():
    chains = {"+": chain.Chain(PLUS, "ACGT"), "-": chain.Chain(MINUS, "ACGT")}
    assert_allclose(chain.score(chains, ["CGCG", "ATTA"])["log_odds_bits"][::2], [4.0850027, -2.6532096])
    drawn = chain.sample(chains["+"], 100_000, count=2)
    fitted = chain.fit(drawn, "auto", intervals=True, orders=True)
    assert_allclose(fitted.matrix, chains["+"].matrix, atol=0.01)
    assert fitted.extras["intervals"]["count"].sum() == 2 * 99_999
    second = pickle.loads(pickle.dumps(chain.fit(drawn, 2)))
    assert second.contexts[:2] == ["AA", "AC"] and chain.stationary(second).n_rows == 16
    for states in (3, 12):
        cycle = chain.fit(np.arange(120) % states)
        assert cycle.states == list(map(str, range(states)))
        assert_array_equal(cycle.matrix, np.roll(np.eye(states), 1, axis=1))


@pytest.mark.parametrize(
    "a, b", [(1, 2), (0, 11), (-1, 1), ("x", "yy"), ("A/G", "G/G"), ("light rain", "sun")]
)
def test_states_keep_their_names_from_fit_to_score(a, b):
    walk = [a, a, b, a, a, a, b, b]
    for data in (walk, np.array(walk), pd.Series(walk), [walk, [b]]):
        fitted = chain.fit(data)
        assert fitted.states == [str(a), str(b)]
        assert_allclose(fitted.matrix, [[0.6, 0.4], [0.5, 0.5]])
        assert_allclose(chain.score(fitted, data)["log_likelihood"][0], np.log(0.6**3 * 0.4**2 * 0.5**2))


def test_any_text_names_a_state():
    a, b = "light rain, cold", "x=1"
    fitted = chain.fit([a, a, None, a, b, math.nan, b, a])
    assert (fitted.states, fitted.transitions) == ([a, b], 3)
    assert_allclose(chain.step(fitted, 1, a)["probability"], [0.5, 0.5])
    assert_allclose(chain.step(fitted, 1, {b: 1})["probability"], [1, 0])
    assert_allclose(chain.passage(fitted, a)["expected_steps"], [1.5, 1])
    drawn = chain.sample(fitted, 2, start=b)
    assert drawn == {"1": "x=1 light_rain__cold"} and chain.score(fitted, drawn)["log_likelihood"] == [0]
    assert chain.analyze(fitted).classes[0]["states"] == [a, b]
    from_a_file = chain.fit(pd.DataFrame({"state": [a, b, a]}))
    assert chain.score(from_a_file, [a, b])["log_likelihood"] == [0]


@pytest.mark.parametrize(
    "matrix, message",
    [
        ([[0.5, 0.4], [0, 1]], "chain: row 1 sums to 0.9"),
        ([[np.nan, 1], [0, 1]], "chain: row 1 holds NaN"),
        ([[1, 0, 0], [0, 1, 0]], "chain: the matrix has 2 rows and 3 columns"),
        ([1], "chain must have shape"),
        (np.zeros((0, 0)), "chain: a chain needs"),
        (np.ones((3, 1)), "chain: "),
        (None, "chain must"),
    ],
)
def test_bad_chains_are_named(matrix, message):
    with pytest.raises(ValueError, match=message):
        chain.stationary(matrix)


def test_hardy_weinberg_keeps_every_digit():
    calls = ["0/0"] * 298 + ["0/1"] * 489 + ["1/1"] * 213
    three = ["0/0"] * 20 + ["0/1"] * 31 + ["0/2"] * 26 + ["1/1"] * 15 + ["1/2"] * 12 + ["./."] * 896
    names = [f"s{number}" for number in range(1000)]
    rows = [
        ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names],
        ["1", "5", "007", "A", "C", ".", ".", ".", "GT", *calls],
        ["1", "9", "rs2", "A", "C,G", ".", ".", ".", "GT", *three],
    ]
    vcf = "##fileformat=VCFv4.2\n" + "".join("\t".join(row) + "\n" for row in rows)
    table = pop.hwe(vcf, min_p=0.1, passing=True, qq=True)
    assert_allclose(table["p"], [0.655663488562, 0.03370688], 1e-7)
    assert table["p"][0] == pop.hwe(counts=[298, 489, 213])["p"][0]
    assert table["pos"].dtype == np.int64 and table.extras["passing"]["id"].tolist() == ["007"]
    assert table["alt_freq_each"].tolist() == [(0.4575,), (73 / 208, 38 / 208)]
    groups = pd.DataFrame({"id": names, "side": ["a", "b"] * 500})
    assert pop.hwe(vcf, samples=groups, by="side", keep=names[:10], region="1:1-6")["n"].tolist() == [5, 5]
    assert pop.hwe(counts=[1250, 0, 1250])["neg_log10_p"][0] == pytest.approx(753 - math.log10(3.7627392))
    with pytest.raises(ValueError, match="counts"):
        pop.hwe(counts=[1, -2, 3])


def test_people_and_regions_are_values():
    names = ["a,b", "NA", "c d", "7"]
    header = "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names])
    rows = (f"X\t{place}\tv{place}\tA\tC\t.\t.\t.\tGT\t0/1\t0/0\t1/1\t0/0\n" for place in (10, 11))
    vcf = f"##fileformat=VCFv4.2\n{header}\n{''.join(rows)}"
    sexes, par = {"id": names, "sex": list("FFMM")}, {"chrom": ["X"], "start": [0], "end": [10]}
    table = pop.hwe(vcf, samples=sexes, par=par, keep=["a,b", "NA", 7], passing=True)
    assert table.test.tolist() == ["exact", "x_exact"] and table.alt_freq.tolist() == [1 / 6, 1 / 5]
    assert (table.samples, table.sites, table.failing) == (3, 2, 0) and "alt_freq_each" not in table
    assert table.extras["passing"].id.tolist() == ["v10", "v11"]
    assert pop.haplotypes(vcf, samples=sexes, par="none", keep=pd.Series(names[2:])).copies.tolist() == [1, 1]


def test_gene_counting_selection_and_drift():
    counts = {"A": 60, "B": 30, "AB": 10, "O": 0}
    steps = pop.freq(
        pd.Series(counts),
        recessive="O",
        start=[0.6, 0.3, 0.1],
        iterations=5,
        plain=True,
        trace=True,
        fit=True,
    )
    assert_allclose(steps["frequency"], [0.514561, 0.256580, 0.228859], atol=1e-6)
    assert steps.extras["trace"].n_rows == 6 and steps.extras["fit"]["n"] == 100
    assert_allclose(
        pop.freq(pd.DataFrame([counts]), recessive="O")["frequency"], [0.5, 0.25, 0.25], atol=1e-5
    )
    assert_allclose(pop.select([0.9, 1, 0.2], equilibria=True)["frequency"], [1, 0, 8 / 9])
    assert pop.cross(genotypes=[0.5, 0, 0.5])["probability"].sum() == 1
    assert pop.drift(2000, 1, selection=-0.05)["p_fixation"] == pytest.approx(1.5188527e-46, rel=1e-7, abs=0)
    assert pop.drift(100, {10: 0.5, 30: 0.5})["p_fixation"] == pytest.approx(0.2)
    assert pop.drift(10, 5, generations=3)["probability"].sum() == pytest.approx(1)


def test_the_map_of_lambda():
    a, b = np.array([5509, 5626, 6527, 6766, 7233, 16841]), [3526, 4878, 5643, 5804, 7421, 21230]
    both = [1120, 1868, 2564, 2752, 3240, 3526, 3758, 3775, 4669, 5509, 15721]
    (order,) = digest.map(a, b, both, all=True)["a"]
    assert (5509, 16841, 5626, 6527, 7233, 6766) in (order, order[::-1])
    assert digest.cut("AAGAATTCAA", "EcoRI", sites_out=True).extras["sites_out"]["cut"].tolist() == [3]
