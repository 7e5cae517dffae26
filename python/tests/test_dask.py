"""A real cluster of worker processes gives the results of one process, also when a worker dies."""

import os
import signal

import distributed
import mendov
import numpy as np
import pytest
from mendov import cpg, hmm, profile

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
    "options", [{}, {"method": "viterbi", "pseudocount": 0}, {"restarts": 2, "start_from": "frequencies"}]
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
    kill("counts", 9)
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


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """Two families, and shards of unequal size with near and far copies of them."""
    rng, letters, folder = (
        np.random.default_rng(0),
        list("ACDEFGHIKLMNPQRSTVWY"),
        tmp_path_factory.mktemp("shards"),
    )
    ancestors = rng.choice(letters, (2, 50))

    def copy(family, changed):
        return "".join(np.where(rng.random(50) < changed, rng.choice(letters, 50), ancestors[family]))

    profiles = [
        profile.build([copy(family, 0.2) for _ in range(20)], name=f"f{family}")[0] for family in (0, 1)
    ]
    for shard, size in enumerate([3, 400, 60, 150]):
        proteins = (
            "".join(copy(rng.integers(2), rng.uniform(0.5, 1.4)) for _ in range(3)) for _ in range(size)
        )
        (folder / f"{shard}.fa").write_text(
            "".join(f">p{shard}_{n} a note\n{p}\n" for n, p in enumerate(proteins))
        )
    return profiles, sorted(folder.iterdir())


@pytest.mark.parametrize(
    "options",
    [{}, {"max_e": 1e-4, "max_domain_e": 0.01}, {"scan": True, "best": True}, {"comparisons": 1e6}],
)
def test_search_has_the_e_values_of_the_whole_database(client, database, options):
    options = {**options, "domtblout": True, "alignments": True}
    alone, shared = profile.search(*database, **options), mendov.dask.profile_search(*database, **options)
    assert alone.n_rows > 100 and (shared, shared.summary, shared.extras) == (
        alone,
        alone.summary,
        alone.extras,
    )


def test_search_outlives_a_worker(database, kill):
    kill("search", 2)
    assert mendov.dask.profile_search(*database) == profile.search(*database)


def test_training_on_numbers(client, tmp_path):
    rng = np.random.default_rng(1)
    tables, tracks = [], []
    for part in range(3):
        rows = rng.poisson(np.repeat(rng.choice([2, 9], (20, 1)), 10, 0), (200, 2))
        tables.append(tmp_path / f"{part}.tsv")
        np.savetxt(tables[-1], rows, "%d", header="a b", comments="")
        (tmp_path / str(part)).mkdir()
        tracks.append([tmp_path / f"{part}/{name}.wig" for name in "ab"])
        for path, column in zip(tracks[-1], rows.T, strict=True):
            np.savetxt(path, column, "%d", header="fixedStep chrom=c start=1 step=5 span=5", comments="")
    model = hmm.train(tables[0], states=2, family="poisson").model
    alone = hmm.train(model, tables, **TRAINING)
    assert mendov.dask.hmm_train(model, tables, client=client, **TRAINING).model == alone.model
    assert mendov.dask.hmm_train(model, tracks, bin=5, client=client, **TRAINING).model == alone.model
