"""hmmlearn's own tests of its classes, from the installed package, with only the classes swapped.

Its test_gmm_hmm is left out: hmmlearn itself expects every test there to fail.
"""

from importlib import import_module

import hmmlearn.base
import hmmlearn.hmm
import hmmlearn.vhmm
import mendov
import numpy as np
import pytest

FILES = """base categorical_hmm gaussian_hmm gmm_hmm_new gmm_hmm_multisequence multinomial_hmm poisson_hmm
variational_categorical variational_gaussian""".split()

# Importing those tests turns on NumPy's warning of underflow, which any posterior sets off.
pytestmark = pytest.mark.filterwarnings("ignore:underflow")


def swap(patch):
    for name in hmmlearn.hmm.__all__:
        patch.setattr(hmmlearn.hmm, name, getattr(mendov.hmm, name))
    for theirs, ours in (hmmlearn.vhmm, mendov.vhmm), (hmmlearn.base, mendov.base):
        for name in ours.__all__:
            patch.setattr(theirs, name, getattr(ours, name))


# Some of the files take a class by name as they are imported.
with pytest.MonkeyPatch.context() as importing, np.errstate():
    swap(importing)
    MODULES = {file: import_module(f"hmmlearn.tests.test_{file}") for file in FILES}
for module in MODULES.values():
    globals().update({name: test for name, test in vars(module).items() if name.lower().startswith("test")})


@pytest.fixture(autouse=True)
def swapped(monkeypatch, request):
    swap(monkeypatch)
    np.random.seed(1)
    if request.node.name == "test_underflow_from_scaling[scaling]":
        reason = "it demands the error of hmmlearn's underflow, and mendov fits those data"
        request.applymarker(pytest.mark.xfail(reason=reason, raises=pytest.fail.Exception, strict=True))


def test_the_classes_under_test_are_ours():
    assert issubclass(MODULES["base"].StubHMM, mendov.base.BaseHMM)
    assert MODULES["gmm_hmm_new"].GMMHMM is mendov.hmm.GMMHMM
    assert MODULES["gaussian_hmm"].hmm.GaussianHMM is mendov.hmm.GaussianHMM
    assert MODULES["variational_gaussian"].vhmm.VariationalGaussianHMM is mendov.vhmm.VariationalGaussianHMM
