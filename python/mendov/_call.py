"""One run of one of the command's verbs, within this process, on files in memory."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from . import _inputs, _labels, _native
from ._inputs import FilePath, Source
from ._native import File
from ._results import InputWarning, Picture, Result, Table

#: False for no, True for a result in memory, or the path of a file to write.
Wanted: TypeAlias = bool | FilePath | None
R = TypeVar("R", bound=Result)

#: The flags that take no value, but for ``best`` in ``hmm decode``.
SWITCHES = frozenset(
    "adjacent all best chi_square circular cut_ga equilibria equilibrium free_ends global_ hand "
    "left_to_right log max midp no_fit no_weights nonfounders open pairs palindrome plain random_start scan "
    "small_sample statistics strand_symmetric x_linked all_columns genome_coordinates keep_repeats".split()
)
#: Lists whose items may be named, and lists in which only an item's place says what it is for.
_BY_NAME = ("background", "function", "start")
_BY_PLACE = "counts fitness frequency genotypes male_fitness male_frequency males mutation prior".split()


class Layout(NamedTuple):
    """The columns of a table, as names with spaces between them. Any not named hold floats."""

    texts: str = ""
    integers: str = ""
    #: Those whose cells are lists of numbers, and become tuples.
    lists: str = ""
    #: All names, for a format that has no header row.
    header: str = ""
    extension: str = "tsv"

    def file(self, name: str) -> File:
        return File.table_output(
            f"{name}.{self.extension}", self.header.split(), self.texts.split(), self.integers.split()
        )

    def take(self, file: File) -> Table:
        table = Table()
        for name, values, lists in file.take_columns():
            if name in table:
                raise ValueError(f"two columns would be named {name!r}; rename that state or label in model")
            if name in self.lists.split():
                table[name] = _tuples(values, lists)
                continue
            table[name] = values
            if lists:
                table[f"{name}_each"] = _tuples(values, lists)
        return table


def _tuples(values: Any, lists: list[tuple[int, tuple[float, ...]]]) -> Any:
    cells = np.fromiter(zip(values.tolist()), object, len(values))
    for row, items in lists:
        cells[row] = items
    return cells


BED4 = Layout("chrom label", "start end", header="chrom start end label", extension="bed")
BEDGRAPH = Layout("chrom", "start end", header="chrom start end value", extension="bedgraph")


def _word(name: str, value: Any) -> str:
    if isinstance(value, File | os.PathLike):
        return _inputs.path_of(value)
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, int | np.integer):
        return str(int(value))
    if _labels.is_pandas(value, 1) and not _labels.is_default(value.index):
        if name in _BY_NAME:
            return _word(name, _labels.as_dict(name, value))
        if name in _BY_PLACE:
            raise ValueError(f"{name} goes by position and cannot use a Series' labels; give a list")
    if isinstance(value, Mapping):
        return ",".join(f"{_item(name, key)}={_item(name, item)}" for key, item in value.items())
    if isinstance(value, np.ndarray):
        return _word(name, value.tolist())
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return ",".join(_item(name, item) for item in value)
    if hasattr(value, "__float__"):
        return _word(name, float(value))
    raise ValueError(f"{name} cannot be a {type(value).__name__}")


def _item(name: str, value: object) -> str:
    word = _word(name, value)
    if "," in word or isinstance(value, list):
        raise ValueError(f"{name} must be a flat list whose items hold no commas, but has {value!r}")
    return word


def warn(messages: Iterable[str]) -> None:
    """Points at the first frame outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("mendov."):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=level)


class Call:
    """Gathers a verb's arguments, runs it, and takes its results."""

    def __init__(self, verb: str, **options: object) -> None:
        self.flags = verb.split()
        self.operands: list[str] = []
        # A file in memory lasts as long as its object.
        self.files: list[File] = []
        self.takers: dict[str, Callable[[], Any]] = {}
        self.options(**options)

    def options(self, **options: object) -> "Call":
        """None, or False for a switch, leaves a flag out. Lists and dicts are joined by commas."""
        for name, value in options.items():
            flag = "--" + name.rstrip("_").replace("_", "-")
            if value is None:
                continue
            if name in SWITCHES and (name != "best" or self.flags[0] != "hmm"):
                if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
                    raise ValueError(f"{name} must be True or False, not {value!r}")
                self.flags += [flag] * bool(value)
            elif isinstance(value, bool | np.bool_):
                raise ValueError(f"{name} takes a value, not {value}; None gives the default")
            else:
                self.flags.append(f"{flag}={self._kept(name, value)}")
        return self

    def repeated(self, name: str, values: Iterable[object]) -> "Call":
        for value in values:
            self.options(**{name: value})
        return self

    def inputs(self, sources: Iterable[Source]) -> "Call":
        self.operands += [self._kept("input", source) for source in sources]
        return self

    def sequences(self, value: object, alphabet: _inputs.Meaning, name: str = "sequences") -> "Call":
        return self.inputs(_inputs.sequences(name, value, alphabet))

    def keep(self, value: object) -> "Call":
        if isinstance(value, File):
            self.files.append(value)
        return self

    def _kept(self, name: str, value: object) -> str:
        self.keep(value)
        return _word(name, value)

    def extra(self, name: str, wanted: Wanted, layout: Layout) -> "Call":
        """A further table."""
        return self.further(name, wanted, lambda: layout.file(name), layout.take)

    def extra_text(self, name: str, wanted: Wanted, extension: str, parse: Callable[[str], Any]) -> "Call":
        return self.further(
            name,
            wanted,
            lambda: File.bytes_output(f"{name}.{extension}"),
            lambda file: parse(file.take_bytes().decode(errors="replace")),
        )

    def plot(self, wanted: Wanted, name: str = "plot") -> "Call":
        return self.extra_text(name, wanted, "svg", Picture)

    def further(
        self, name: str, wanted: Wanted, create: Callable[[], File], take: Callable[[File], Any]
    ) -> "Call":
        if wanted is True:
            file = create()
            self.takers[name] = lambda: take(file)
            return self.options(**{name: file})
        if wanted is None or wanted is False:
            return self
        if not isinstance(wanted, str | os.PathLike):
            raise ValueError(f"{name} must be True, False or a path, not {wanted!r}")
        return self.options(**{name: _inputs.path_of(wanted)})

    def run(self, output: Source, take: Callable[[], R]) -> R:
        """Writes to `output`, and adds the summary and further outputs to what `take` makes of it."""
        self.options(output=output)
        try:
            with _inputs.translating():
                summary, messages = _native.run([*self.flags, "--", *self.operands])
        except ValueError:
            for file in self.files:
                file.reraise()
            raise
        result = take()
        result.summary, *result.warnings = map(_inputs.translated, [summary, *messages])
        warn(result.warnings)
        extras = {name: take_extra() for name, take_extra in self.takers.items()}
        result.picture = extras.pop("plot", None)
        result.extras.update(extras)
        return result

    def table(self, layout: Layout, output: FilePath | None = None) -> Table:
        if output is not None:
            return self.run(_inputs.path_of(output), Table)
        file = layout.file("output")
        return self.run(file, lambda: layout.take(file))

    def text(self, extension: str, parse: Callable[[str], R]) -> R:
        file = File.bytes_output(f"output.{extension}")
        return self.run(file, lambda: parse(file.take_bytes().decode(errors="replace")))

    def records(self, alphabet: _inputs.Alphabet | None, output: FilePath | None = None) -> "Records":
        if output is not None:
            return self.run(_inputs.path_of(output), Records)
        file = File.bytes_output("output.fa")
        separator = " " * any(len(symbol) > 1 for symbol in _native.Model.spellings(alphabet or "dna"))

        def take() -> Records:
            ids, sequences = file.take_records(separator)
            if len(set(ids)) < len(ids):
                raise ValueError("two sequences have one id; give each its own, or give an output file")
            return Records(zip(ids, sequences, strict=True))

        return self.run(file, take)


class Records(dict[str, str], Result):
    """Sequences by id, which any function takes as its ``sequences``.

    >>> mendov.chain.sample([[0, 1], [1, 0]], 5, start="2")
    {'1': '21212'}
    """

    def __init__(self, *records: Any) -> None:
        dict.__init__(self, *records)
        Result.__init__(self)


def several(value: Any) -> list[Any]:
    """The items of a list or tuple, or else the value alone."""
    return list(value) if isinstance(value, list | tuple) else [value] * (value is not None)


def named(
    name: str, values: Any, convert: Callable[[str, Any], Source]
) -> tuple[list[Source], dict[str, str]]:
    """Models to compare, and for each one's path what to call it: its key, its file or its number."""
    items = dict(values) if isinstance(values, Mapping) else dict(enumerate(values, 1))
    sources = [convert(f"{name}[{index}]", value) for index, value in enumerate(items.values())]
    names = {
        _inputs.path_of(source): str(key)
        for key, source in zip(items, sources, strict=True)
        if isinstance(source, File) or isinstance(values, Mapping)
    }
    return sources, names


def priors(prior: Any, models: Any) -> Any:
    """Priors in the order of the models, which are called as in `named`."""
    if not isinstance(prior, Mapping) and not _labels.is_pandas(prior):
        return prior
    if isinstance(models, Mapping):
        return _labels.in_order("prior", prior, _labels.of(models))
    keys = [
        _inputs.path_of(model) if isinstance(model, str | os.PathLike) else str(number)
        for number, model in enumerate(models, 1)
    ]
    return _labels.in_order("prior", prior, keys)


def rename_models(table: Table, count: int, names: Mapping[str, str]) -> Table:
    """The rows of a comparison take the `count` models in turn."""
    column = table.get("model", ())
    for index, path in enumerate(column[:count]):
        column[index::count] = names.get(path, path)
    return table
