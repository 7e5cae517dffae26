"""A DataFrame's header and cells are known, so nothing about them is guessed."""

import mendov
import numpy as np
import pandas as pd
import pytest
from mendov import chain, cpg, hmm, mcmc, motif, pair, pop, profile


def test_any_heading_is_a_heading():
    assert pair.align(pd.DataFrame({"protein": ["CPECGKSFSQ", "CDVCGKAFSR"]})).n_rows == 4
    assert cpg.score(pd.DataFrame({"data": ["CGCG", "ATAT"]})).n_rows == 2


@pytest.mark.parametrize("columns", [[100, 200], ["7", "y"], [0, 1]])
def test_numbers_head_draws(columns):
    draws = np.random.default_rng(1).normal(size=(100, 2))
    found = mcmc.diagnose(pd.DataFrame(draws, columns=columns))
    assert list(found["parameter"]) == [str(name) for name in columns]
    assert found["mean"] == pytest.approx(draws.mean(axis=0))


@pytest.mark.parametrize("names", [["#1", "#2"], ["light rain", "sun"], ["a,b", "a;c"], ['"q"', "---"]])
def test_states_are_those_of_a_series(names):
    states = [names[place] for place in (0, 1, 0, 1, 1, 0)]
    fitted, expected = chain.fit(pd.DataFrame({"state": states})), chain.fit([states])
    assert sorted(fitted.states) == sorted(names)
    assert np.array_equal(fitted.matrix, expected.matrix)


def test_no_edge_is_a_comment():
    edges = pd.DataFrame({"from": ["#a", "#a", "b"], "to": ["#a", "b", "b"], "count": [1, 1, 2]})
    assert chain.Chain(edges).states == ["#a", "b"]


@pytest.mark.parametrize("id", ["track 1", "track", "#x"])
def test_no_label_is_a_comment(id):
    model, letters = hmm.new("promoter"), "ATTACCGCCCGCCTAAATTTAT"

    def trained(id):
        records = {id: letters, "b": letters}
        return hmm.train(model, records, labels=hmm.decode(model, records), unlabelled="background")

    assert str(trained(id)) == str(trained("a"))


def test_an_id_with_a_space_is_kept():
    people = pd.DataFrame({"id": ["a b", "c", "d"], "x.a1": [1, 1, 2], "x.a2": [1, 2, 2]})
    people = people.assign(**{"y.a1": [3, 3, 4], "y.a2": [3, 4, 4]})
    assert pop.haplotypes(people, keep=people[["id"]]) == pop.haplotypes(people)


def test_an_index_of_names():
    assert list(cpg.score(pd.DataFrame({"sequence": ["CGCG", "ATAT"]}, index=["x", "y"]))["id"]) == ["x", "y"]
    assert chain.fit(pd.DataFrame({"state": list("abba")}, index=list("wxyz"))).states == ["a", "b"]
    model, records = hmm.new("promoter"), {"s": "ATTACCGCCC"}
    bed = pd.DataFrame([["s", 0, 4, "background"], ["s", 4, 10, "promoter"]])
    assert hmm.score(model, records, labels=bed.set_axis(["x", "y"])) == hmm.score(model, records, labels=bed)


def test_a_table_of_sequences_has_its_islands():
    letters = "AT" * 2000 + "CGGC" * 200 + "TTA" * 1500
    assert cpg.find(pd.DataFrame({"id": ["a"], "sequence": [letters]})) == cpg.find({"a": letters})


@pytest.mark.filterwarnings("ignore:nothing was seen")
def test_integers_among_names_are_names():
    fitted = chain.fit([[0, 1, 0, 1, 0, 1], ["0", "dead"]])
    assert np.array_equal(fitted.matrix, chain.fit([list("010101"), ["0", "dead"]]).matrix, equal_nan=True)
    with pytest.raises(ValueError, match="a symbol or a code"):
        chain.score(chain.fit([["1", "2", "dead", "1"]], alphabet=["1", "2", "dead"]), [1, 1, 1])


@pytest.mark.parametrize("name", ["01", "+1"])
def test_an_integer_is_only_the_name_that_is_written_like_it(name):
    with pytest.raises(ValueError, match="a symbol or a code"):
        chain.fit([[1, 1, 1]], alphabet=["1", name, "x"])


def test_a_missing_sequence_is_no_missing_state():
    with pytest.raises(ValueError, match="missing value among sequences"):
        chain.fit(pd.Series(["ACGT", None, "GGTA", "CCA"]))
    assert chain.fit(pd.Series(["sun", None, "rain", "sun", "sun", "rain"])).states == ["rain", "sun"]


def test_an_id_stays_one_word_in_fasta(tmp_path):
    profile.align({"a b": "CPECGKSFSQ", "a\nc": "CPECKSFSQ"}, output=tmp_path / "o.fa")
    assert (tmp_path / "o.fa").read_text().splitlines()[::2] == [">a_b", ">a_c"]


def test_a_background_may_be_a_list_of_one_file(tmp_path):
    (tmp_path / "b.fa").write_text(">a\nAAACGTTT\n")
    motifs = mendov.motif.read(">m1\nA [9 0]\nC [0 9]\nG [0 0]\nT [0 0]\n")
    listed, alone = (
        motif.scan(motifs, "ACACGT", background=given, p_value=0.5)
        for given in ([tmp_path / "b.fa"], tmp_path / "b.fa")
    )
    assert listed == alone and list(listed.p_value) == list(alone["p-value"]) != []


@pytest.mark.filterwarnings("ignore:.*was not used")
def test_an_empty_row_is_a_missing_state():
    states = ["a", "b", None, "b", "a", "a", "b"]
    frame = pd.DataFrame({"state": states, "time": range(7), "site": "x"}).drop(2).reindex(range(7))
    expected = chain.fit([states]).matrix
    assert np.array_equal(chain.fit(frame[["state", "site"]], columns="state").matrix, expected)
    assert np.array_equal(chain.fit(pd.DataFrame({"": states})).matrix, expected)


def test_ids_are_never_taken_for_letters(tmp_path):
    (tmp_path / "a.tsv").write_text("human\tCPECGKSFSQ\nrat\tCDVCGKAFSR\n")
    for table in (tmp_path / "a.tsv", pd.read_csv(tmp_path / "a.tsv", sep="\t", header=None)):
        with pytest.raises(ValueError, match="may start with an id"):
            pair.align(table)


def test_spaces_within_sequences_are_no_ids(tmp_path):
    (tmp_path / "a.txt").write_text("ATG GCCAAATTT TAA\nATG GCCAGGTTT TGA\n")
    assert list(cpg.score(tmp_path / "a.txt")["length"]) == [15, 15]


def test_hashed_headings_and_spaced_ids():
    counts = pd.DataFrame({"id": ["r", "s"], "AA": [10, 20], "AB": [5, 6], "BB": [3, 4]})
    assert list(pop.hwe(counts.rename(columns={"id": "#id"}))["p"]) == list(pop.hwe(counts)["p"])
    assert list(cpg.score(pd.DataFrame({"id": ["s 1"], "sequence": ["ACGT"]}))["id"]) == ["s 1"]
