"""Work that outgrows one machine, on a ``dask.distributed`` cluster. It needs ``mendov[dask]``.

``files`` are paths that every worker can read, and a file is the unit of work. Results are the
same as those of a single process, bit for bit, and the work of a worker that dies is done again.
``client`` is by default the current one, and each task uses ``threads`` threads. Further arguments
are those of the function of the same name.
"""

import inspect
import os
import pathlib
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any

try:
    from distributed import Client
except ImportError as error:
    raise ImportError("mendov.dask needs dask.distributed; install mendov[dask]") from error

from . import _inputs, _native, chromatin, cpg, hmm, profile
from ._inputs import FilePath, Tabular
from ._results import Table
from ._threads import using_threads
from ._verb import run, values, warn
from .hmm._model import ModelLike, as_model
from .hmm._verbs import Trained

__all__ = [
    "chromatin_binarize",
    "chromatin_learn",
    "chromatin_segment",
    "cpg_find",
    "hmm_decode",
    "hmm_train",
    "profile_search",
]

Files = FilePath | Iterable[FilePath]
_TRAINING = (
    "method iterations tolerance pseudocount restarts plain strand_symmetric start_from seed checkpoint "
    "trace plot plot_size dpi output"
).split()
#: The options that say how workers read their files.
_READING = "columns id_column time_column missing bin aggregate uncovered per_interval".split()
#: Those that say how they read a cell type.
_BINARIZING = (
    "sizes bin counts cells marks shift center paired mixed peaks threshold poisson_p strict min_fold "
    "min_reads stacked"
).split()


def _absolute(path: FilePath) -> pathlib.Path:
    """A worker may run in another folder."""
    return pathlib.Path(os.path.abspath(_inputs.path_of(path)))


def _listed(files: Files) -> list[FilePath]:
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise ValueError("files must be one or more paths")
    return paths


def _gather(client: Any, function: Callable[..., Any], *arguments: Sequence[Any], **shared: Any) -> list[Any]:
    futures = client.map(function, *arguments, pure=False, **shared)
    try:
        return list(client.gather(futures))
    except BaseException:
        client.cancel(futures)
        raise


def _client(client: Any) -> Any:
    return client or Client.current()  # type: ignore[no-untyped-call, unused-ignore]


def _run(path: pathlib.Path, options: dict[str, Any], verb: Callable[..., Table], threads: int) -> Table:
    with using_threads(threads):
        return verb(path, **options)


def _each_file(
    verb: Callable[..., Table], files: Files, client: Any, threads: int, options: dict[str, Any]
) -> dict[str, Table]:
    paths = _listed(files)
    jobs = [dict(options) for _ in paths]
    for name in ("output", "plot", "scores", "track", "save_model"):
        if isinstance(pattern := options.get(name), str | os.PathLike):
            for job, path in zip(jobs, paths, strict=True):
                job[name] = _absolute(os.fspath(pattern).replace("{name}", _name(path)))
            if len({job[name] for job in jobs}) < len(jobs):
                raise ValueError(
                    f"{name} would be the same for two files; put {{name}} in it, and name them apart"
                )
            if {job[name].resolve() for job in jobs} & {_absolute(path).resolve() for path in paths}:
                raise ValueError(f"{name} would overwrite one of the files")
    tables = _gather(_client(client), _run, list(map(_absolute, paths)), jobs, verb=verb, threads=threads)
    warn(
        f"{path}: {message}" for path, table in zip(paths, tables, strict=True) for message in table.warnings
    )
    return {os.fspath(path): table for path, table in zip(paths, tables, strict=True)}


def _name(path: FilePath) -> str:
    path = pathlib.Path(path)
    return pathlib.Path(path.stem).stem if path.suffix in (".gz", ".bgz", ".zst", ".xz") else path.stem


def cpg_find(
    files: Files, *, client: Client | None = None, threads: int = 1, **options: Any
) -> dict[str, Table]:
    """`mendov.cpg.find` on each file; returns the tables by path.

    In the path of an output, ``{name}`` stands for the file's name without its extensions.

    >>> islands = mendov.dask.cpg_find(["chr20_slice.fa.gz"], client=client)
    >>> islands["chr20_slice.fa.gz"] == mendov.cpg.find("chr20_slice.fa.gz")
    True
    """
    if options.get("model") is not None:
        options["model"] = as_model(options["model"])
    return _each_file(cpg.find, files, client, threads, options)


def _decode(path: pathlib.Path, model: ModelLike, **options: Any) -> Table:
    return hmm.decode(model, path, **options)


def hmm_decode(
    model: ModelLike, files: Files, *, client: Client | None = None, threads: int = 1, **options: Any
) -> dict[str, Table]:
    """`mendov.hmm.decode` on each file, with results and outputs as for `cpg_find`.

    >>> model = mendov.hmm.new("cpg")
    >>> done = mendov.dask.hmm_decode(model, "chr20_slice.fa.gz", output="{name}.bed", client=client)
    >>> open("chr20_slice.bed").readline().split()[3]
    'background'
    """
    return _each_file(_decode, files, client, threads, {**options, "model": as_model(model)})


class _Shard:
    """A file or a cell type in a worker's memory. Where Dask moves or spills it, it is read again."""

    def __init__(self, verb: str, inputs: dict[str, object]) -> None:
        self.verb, self.inputs = verb, inputs
        self.loaded: Any = None

    def native(self) -> Any:
        if self.loaded is None:
            read = _native.Shard if self.verb == "hmm train" else _native.Epigenomes
            self.loaded = read(values(self.verb, self.inputs))
        return self.loaded

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shard, (self.verb, self.inputs)

    def __sizeof__(self) -> int:
        return self.loaded.nbytes() if self.loaded else 0


def _load(inputs: dict[str, object], verb: str) -> _Shard:
    shard = _Shard(verb, inputs)
    with using_threads(1):
        shard.native()
    return shard


def _describe(shard: _Shard) -> Any:
    return shard.native().describe()


def _counts(shard: _Shard, model: str, question: int, threads: int) -> Any:
    with using_threads(threads):
        return shard.native().counts(hmm.Model.parse(model)._native, question)


def _portable(labels: Any) -> Any:
    if isinstance(labels, os.PathLike) or isinstance(labels, str) and "\n" not in labels:
        return _absolute(labels)
    if type(labels) is dict:
        return {
            name: _portable(item) if isinstance(item, str | os.PathLike) else item
            for name, item in labels.items()
        }
    return labels


def _shares(files: FilePath | Iterable[Files]) -> list[list[pathlib.Path]]:
    """The files of each shard."""
    entries = [files] if isinstance(files, str | os.PathLike) else list(files)
    # An empty list is refused as an empty entry is.
    return [[_absolute(path) for path in _listed(entry)] for entry in entries or [[]]]


def hmm_train(
    model: ModelLike,
    files: FilePath | Iterable[Files],
    *,
    labels: Sequence[Tabular] | None = None,
    unlabelled: str | None = None,
    client: Client | None = None,
    threads: int = 1,
    **options: Any,
) -> Trained:
    """`mendov.hmm.train` on all files together. ``labels`` has an entry for each file.

    Each file is read once, and stays in its worker's memory at a byte a letter. In each iteration
    only the model goes out, and only counts come back.

    For a model over numbers, each entry of ``files`` is a table, or a list with the file of each track.
    Workers hold eight bytes a value.

    >>> model = mendov.hmm.new(states=2)
    >>> trained = mendov.dask.hmm_train(model, ["chr20_slice.fa.gz"], tolerance=1, client=client)
    >>> trained.model == mendov.hmm.train(model, "chr20_slice.fa.gz", tolerance=1).model
    True
    """
    if unknown := sorted(set(options) - {*_TRAINING, *_READING}):
        raise TypeError(f"hmm_train() got an unexpected keyword argument {unknown[0]!r}")
    paths, cluster, start = _shares(files), _client(client), as_model(model)
    reading = {name: options.pop(name) for name in _READING if name in options}
    if labels is not None and (not isinstance(labels, list | tuple) or len(labels) != len(paths)):
        raise ValueError(f"labels must be a list with an entry for each of the {len(paths)} files")
    if labels is None and unlabelled is not None:
        raise ValueError("unlabelled needs labels")
    known = [_portable(item) for item in labels or [None] * len(paths)]
    shared = {"model": start, "unlabelled": unlabelled, **reading}
    inputs = [{"sequences": own, "labels": item, **shared} for own, item in zip(paths, known, strict=True)]
    shards = cluster.map(_load, inputs, verb="hmm train", pure=False)

    def gather(model: str, question: int) -> list[Any]:
        answers = _gather(cluster, _counts, shards, model=model, question=question, threads=threads)
        return [counts for answer in answers for counts in answer]

    try:
        stamps, messages = zip(*_gather(cluster, _describe, shards), strict=True)
        warn(message for own in messages for message in own)
        held = {"model": start, "shards": _native.shards("\n".join(stamps), gather)}
        return run("hmm train", Trained, {**held, **options}, output=Trained)
    finally:
        cluster.cancel(shards)


def _search(path: pathlib.Path, arguments: dict[str, Any], threads: int) -> tuple[bytes, list[str]]:
    with using_threads(threads):
        return _native.search_shard(values("profile search", {"sequences": path, **arguments}))


def profile_search(
    profiles: profile.ProfilesLike,
    files: Files,
    *,
    client: Client | None = None,
    threads: int = 1,
    **options: Any,
) -> Table:
    """`mendov.profile.search` on the shards of one database.

    Workers return their hits, and the client ranks them together. So E-values count the sequences
    of all files, and thresholds, ``scan`` and ``best`` act as in a single search.

    >>> finger = mendov.profile.build(["CPECGKSFSQKSNLIRHQRTH", "CDVCGKAFSRSSHLTRHMRIH"])
    >>> print(">p\\nMSTAYKCEECGKTFSQSSNLTRHKRVHGE", file=open("a.faa", "w"), flush=True)
    >>> print(">q\\nMKVLAAGIVG", file=open("b.faa", "w"), flush=True)
    >>> mendov.dask.profile_search(finger, ["a.faa", "b.faa"], client=client).summary
    'found 1 domain of 1 profile in 2 sequences'
    """
    inspect.signature(profile.search).bind(profiles, files, **options)
    if options.get("region") is not None:
        raise ValueError("region would be missing from all shards but one; search that file alone")
    if options.get("query") is not None or options.get("iterations") is not None:
        raise ValueError("query and iterations need one search of all files; use mendov.profile.search")
    if options.get("format") is not None and options.get("output") is None:
        raise ValueError("format needs an output file")
    paths, given = _listed(files), profile.as_profiles("profiles", profiles)
    # Workers write nothing, but must know which outputs to keep descriptions and alignments for.
    arguments = {**options, "profiles": [_portable(item) for item in given]}
    found = _gather(
        _client(client), _search, list(map(_absolute, paths)), arguments=arguments, threads=threads
    )
    warn(
        f"{path}: {message}" for path, (_, messages) in zip(paths, found, strict=True) for message in messages
    )
    return run(
        "profile search", Table, {**arguments, "found": _native.join_shards([hits for hits, _ in found])}
    )


def _cell_types(data: Files, options: dict[str, Any]) -> list[dict[str, Any]]:
    """For each cell type, the arguments with which a worker reads it."""
    reading = chromatin._with_sizes({name: options[name] for name in _BINARIZING if name in options})
    reading = {name: _portable(value) for name, value in reading.items()}
    inputs = values("chromatin learn", {"data": list(map(_absolute, _listed(data))), **reading})
    return [{**reading, **own} for own in _native.cell_types(inputs)]


def _answer(shard: _Shard, question: bytes, threads: int) -> Any:
    with using_threads(threads):
        return shard.native().answer(question)


def chromatin_learn(
    data: Files,
    states: int | str | range,
    output: FilePath,
    *,
    client: Client | None = None,
    threads: int = 1,
    **options: Any,
) -> chromatin.Learned:
    """`mendov.chromatin.learn`, with each cell type in a worker's memory at about a byte a bin.

    The client searches for a model on a sample that the workers send, and writes the files. The workers
    make the passes over all the data, and segment it. For ``posteriors``, use `chromatin_segment`.

    >>> learned = mendov.dask.chromatin_learn(".", 4, "states", client=client)
    >>> learned.model == mendov.chromatin.learn(".", 4, "here").model
    True
    """
    inspect.signature(chromatin.learn).bind(data, states, output, **options)
    cluster = _client(client)
    shards = cluster.map(_load, _cell_types(data, options), verb="chromatin learn", pure=False)

    def gather(first: int, end: int, question: bytes) -> list[bytes]:
        return _gather(cluster, _answer, shards[first:end], question=question, threads=threads)

    try:
        workers = _native.epigenome_workers(len(shards), gather)
        return chromatin._learn({"workers": workers, "states": states, "output": output, **options})
    finally:
        cluster.cancel(shards)


def _run_cell_type(arguments: dict[str, Any], verb: Callable[..., Table], threads: int) -> Table:
    with using_threads(threads):
        return verb(**arguments)


def _each_cell_type(
    verb: Callable[..., Table], jobs: dict[str, dict[str, Any]], output: FilePath, client: Any, threads: int
) -> dict[str, Table]:
    """Each job writes a hidden folder of its own. Their files are moved once all have succeeded."""
    target = _absolute(output)
    with tempfile.TemporaryDirectory(
        prefix=".mendov-", dir=target if target.exists() else target.parent
    ) as name:
        drafts = [pathlib.Path(name, str(index)) for index in range(len(jobs))]
        arguments = [{**job, "output": draft} for job, draft in zip(jobs.values(), drafts, strict=True)]
        tables = _gather(_client(client), _run_cell_type, arguments, verb=verb, threads=threads)
        # A worker that died may have left hidden files.
        files = [(path, draft) for draft in drafts for path in draft.rglob("*") if path.is_file()]
        files = [(path, draft) for path, draft in files if ".mendov-" not in str(path.relative_to(draft))]
        places = {target / path.relative_to(draft): path for path, draft in files}
        if len(places) < len(files):
            raise ValueError("two cell types would write one file; rename one")
        for place, path in places.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            path.replace(place)
    warn(dict.fromkeys(message for table in tables for message in table.warnings))
    return dict(zip(jobs, tables, strict=True))


def chromatin_binarize(
    design: FilePath,
    sizes: _inputs.Tabular,
    output: FilePath,
    *,
    client: Client | None = None,
    threads: int = 1,
    **options: Any,
) -> dict[str, Table]:
    """`mendov.chromatin.binarize` on each cell type; returns their summaries.

    >>> for name, text in {"a.narrowPeak": "c 0 9", "d.tsv": "A m a.narrowPeak", "sizes": "c 400"}.items():
    ...     print(text, file=open(name, "w"), flush=True)
    >>> mendov.dask.chromatin_binarize("d.tsv", "sizes", "binary", client=client)["A"].bins
    2
    """
    inspect.signature(chromatin.binarize).bind(design, sizes, output, **options)
    shared = {**options, "design": _absolute(design), "sizes": _portable(sizes)}
    jobs = {own["cells"][0]: {**shared, "cells": own["cells"]} for own in _cell_types(design, options)}
    return _each_cell_type(chromatin.binarize, jobs, output, client, threads)


def chromatin_segment(
    model: ModelLike,
    data: Files,
    output: FilePath,
    *,
    client: Client | None = None,
    threads: int = 1,
    **options: Any,
) -> dict[str, Table]:
    """`mendov.chromatin.segment` on each cell type; returns their summaries.

    >>> model = mendov.chromatin.learn(".", 3, "states").model
    >>> list(mendov.dask.chromatin_segment(model, ".", "segments", posteriors=True, client=client))
    ['GM12878', 'K562']
    """
    inspect.signature(chromatin.segment).bind(model, data, output, **options)
    if options.get("report"):
        raise ValueError("report would show one cell type; chromatin_learn writes one of all")
    known = chromatin.read_model(model) if isinstance(model, str | os.PathLike) else as_model(model)
    shared = {**options, "model": known, "sizes": _portable(options.get("sizes"))}
    for name in {"annotations", "anchors"} & options.keys():
        items = options[name] if isinstance(options[name], list | tuple) else [options[name]]
        shared[name] = [_portable(item) for item in items if item is not None]
    cell_types = _cell_types(data, {**options, "counts": _native.takes_counts(known._native)})
    jobs = {own["cells"][0]: {**shared, "data": own["data"], "cells": own["cells"]} for own in cell_types}
    return _each_cell_type(chromatin.segment, jobs, output, client, threads)
