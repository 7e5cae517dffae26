"""Labels from annotations, and ``hmm.evaluate``."""

import mendov
import numpy as np
import pytest
from mendov import hmm

GFF = "1\t.\tgene\t1\t8\t.\t+\t.\tID=a\n1\t.\tCDS\t4\t6\t.\t+\t0\tParent=a\n"


def test_a_key_picks_features_from_a_file_or_a_text(tmp_path):
    model, path = hmm.new("promoter"), tmp_path / "genes.gff3"
    path.write_text(GFF)
    expected = hmm.score(model, "GCAAATGC", path="BBBPPPBB")["log_likelihood"]
    for genes in (path, GFF):
        found = hmm.score(model, "GCAAATGC", labels={"promoter:CDS": genes}, unlabelled="background")
        assert found["log_likelihood"] == pytest.approx(expected)


def test_decoded_calls_are_evaluated_against_sampled_labels():
    model = hmm.new("promoter")
    drawn = hmm.sample(model, length=2000, labels_out=True)
    calls, truth = hmm.decode(model, drawn), drawn.extras["labels_out"]
    called, known = (np.repeat(it["label"], it["end"] - it["start"]) == "promoter" for it in (calls, truth))
    table = hmm.evaluate(calls, labels=truth)
    assert list(table["label"]) == ["background", "promoter"]
    assert table["base_precision"][1] == known[called].mean()
    assert table["base_recall"][1] == called[known].mean()


def test_a_label_without_calls_has_no_precision():
    with pytest.warns(mendov.InputWarning, match="only the truth has 'coding'"):
        table = hmm.evaluate("1\t0\t8\tother\n", labels={"coding:CDS": GFF}, unlabelled="other")
    assert np.isnan(table["base_precision"][0]) and table["base_recall"][0] == 0
