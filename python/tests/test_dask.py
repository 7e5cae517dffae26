"""A real cluster of worker processes gives the results of one process, also when a worker dies."""

import os
import signal

import distributed
import mendov
import pytest
from mendov import cpg, hmm

TRAINING = {"iterations": 12, "tolerance": 0}


@pytest.fixture
def genomes(tmp_path, example):
    (codes,) = mendov.read(example).values()
    paths = [tmp_path / f"g{part}.fa" for part in range(5)]
    for part, path in enumerate(paths):
        letters = bytes(b"ACGTN"[code] for code in codes[part * 150_000 :][: 100_000 + part])
        path.write_bytes(b">a%d\n%s\n>b%d\n%s\n" % (part, letters, part, letters[:999]))
    return paths


class Killer(distributed.WorkerPlugin):
    """Kills the first worker that starts its `nth` task of a kind."""

    def __init__(self, kind, nth, witness):
        self.kind, self.left, self.witness = kind, nth, witness

    def transition(self, key, start, finish, **_):
        if finish == "executing" and str(key).lstrip("_").startswith(self.kind):
            self.left -= 1
            if self.left == 0:
                try:
                    self.witness.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def kill(client, tmp_path):
    witness = tmp_path / "killed"
    client.wait_for_workers(2)
    yield lambda kind, nth: client.register_plugin(Killer(kind, nth, witness), name="killer")
    assert witness.exists()
    client.wait_for_workers(2)
    client.unregister_worker_plugin("killer")


@pytest.mark.parametrize(
    "options", [{}, {"method": "viterbi", "pseudocount": 0}, {"restarts": 2, "start": "frequencies"}]
)
def test_training(client, genomes, options):
    model = hmm.new(states=4, order=1)
    alone, shared = (
        train(model, genomes, trace=True, **TRAINING, **options)
        for train in (hmm.train, mendov.dask.hmm_train)
    )
    assert (shared.model, shared.bic, shared.extras["trace"]) == (
        alone.model,
        alone.bic,
        alone.extras["trace"],
    )


def test_training_with_labels(client, genomes):
    labels = [{"chrom": [f"a{part}"], "start": [5], "end": [900], "label": ["promoter"]} for part in range(5)]
    options = {"labels": labels, "unlabelled": "unknown", **TRAINING}
    model = hmm.new("promoter")
    assert (
        mendov.dask.hmm_train(model, genomes, **options).model == hmm.train(model, genomes, **options).model
    )


def test_workers_keep_their_shards(client, genomes):
    with distributed.get_task_stream(client) as stream:
        mendov.dask.hmm_train(hmm.new(states=2), genomes, **TRAINING)
    assert sum("load" in str(task["key"]) for task in stream.data) == len(genomes)


def test_training_outlives_a_worker(genomes, kill):
    kill("tally", 9)
    model = hmm.new(states=3)
    assert (
        mendov.dask.hmm_train(model, genomes, **TRAINING).model == hmm.train(model, genomes, **TRAINING).model
    )


def test_decoding_and_islands_outlive_a_worker(genomes, kill, tmp_path):
    kill("run", 2)
    model = hmm.new("cpg")
    assert mendov.dask.hmm_decode(model, genomes) == {str(path): hmm.decode(model, path) for path in genomes}
    assert mendov.dask.cpg_find(genomes) == {str(path): cpg.find(path) for path in genomes}
    mendov.dask.cpg_find(genomes, output=tmp_path / "{name}.bed")
    cpg.find(genomes[3], output=tmp_path / "alone.bed")
    assert (tmp_path / "g3.bed").read_text() == (tmp_path / "alone.bed").read_text() != ""


def test_errors_come_back_as_they_are(client, genomes):
    with pytest.raises(FileNotFoundError, match="absent.fa"):
        mendov.dask.hmm_train(hmm.new(states=2), [*genomes, "absent.fa"])
    with pytest.raises(ValueError, match="g0.fa, record a0: impossible"):
        mendov.dask.hmm_train(hmm.Model([1], [[1]], [[1, 0, 0, 0]]), genomes[:1])
    with pytest.raises(ValueError, match="output would be the same"):
        mendov.dask.cpg_find(genomes, output="all.bed")
