"""hmmlearn's own tests of its CategoricalHMM, from the installed package, with only the class swapped."""

import hmmlearn.hmm
import mendov
import numpy as np
import pytest
from hmmlearn.tests.test_categorical_hmm import TestCategoricalAgainstWikipedia, TestCategoricalHMM  # noqa: F401


@pytest.fixture(autouse=True)
def swapped(monkeypatch):
    monkeypatch.setattr(hmmlearn.hmm, "CategoricalHMM", mendov.hmm.CategoricalHMM)
    np.random.seed(1)


def test_the_class_under_test_is_ours():
    assert type(TestCategoricalHMM().new_hmm("log")) is mendov.hmm.CategoricalHMM
