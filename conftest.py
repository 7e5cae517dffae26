"""What the Python tests, and the examples in docstrings and the manual, run with."""

import shutil
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parent / "examples/chr20_slice.fa.gz"


@pytest.fixture(scope="session")
def client():
    """Two worker processes on the loopback interface."""
    from distributed import Client, LocalCluster

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def example():
    return EXAMPLE


@pytest.fixture(autouse=True)
def _examples_run_in_a_copy_of_the_example_data(request):
    if isinstance(request.node, pytest.DoctestItem):
        import mendov

        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        shutil.copytree(EXAMPLE.parent, ".", dirs_exist_ok=True)
        names = request.getfixturevalue("doctest_namespace")
        names.update(mendov=mendov, np=np)
        if "dask" in request.node.nodeid:
            names["client"] = request.getfixturevalue("client")
