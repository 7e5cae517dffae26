"""Motifs: discovery, scanning, enrichment, comparison, and the columns of an alignment.

``motifs`` is a `Motif`, a list of them, or the path of a file that `read` takes. An
``alignment`` is a path, a file's text, a list of rows or a dict from id to row. A ``background`` is
``"input"``, ``"uniform"``, a dict or list of frequencies, sequences to count, or a path.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels, _native
from ._aligned import as_aligned
from ._inputs import FilePath
from ._results import Page, Picture, Result, Table
from ._sequences import Aligned, Sequences, as_records
from ._verb import keywords, run

if TYPE_CHECKING:
    from ._keywords import MotifColumns, MotifCompare, MotifEnrich, MotifFind, MotifLogo, MotifScan, Unpack

__all__ = ["Motif", "Motifs", "columns", "compare", "enrich", "find", "logo", "read", "scan"]

Background: TypeAlias = FilePath | Mapping[str, float] | ArrayLike | Sequences


def _in_letter_order(counts: Any) -> Any:
    """A DataFrame may name the letters on either axis."""
    if not _labels.is_pandas(counts, 2):
        return counts
    alphabets = ["ACGT", "ACGU", "ACDEFGHIKLMNPQRSTVWY"]
    for frame in (counts, counts.T):
        letters = "".join(sorted(label.upper() for label in _labels.of(frame.columns)))
        if letters in alphabets:
            return _labels.arranged("counts", frame, None, letters)
    return _labels.arranged("counts", counts, None, alphabets[-1 if counts.shape[1] == 20 else 0])


class Motif:
    """Letter frequencies, column by column. In Jupyter it shows as a logo.

    ``counts`` has a row for each column and the letters in alphabetical order: 4 for DNA, or 20 for
    protein. ``sites`` is by default the mean sum of a row, or 20 if the rows are frequencies.

    >>> motif = mendov.motif.Motif([[8, 0, 0, 0], [0, 4, 0, 4], [0, 0, 8, 0]], "mine")
    >>> motif.consensus, motif.sites, motif.frequencies[1]
    ('AYG', 8.0, array([0. , 0.5, 0. , 0.5]))
    """

    def __init__(self, counts: ArrayLike, id: str = "1", name: str = "", sites: float | None = None) -> None:
        cells = _arrays.reals("counts", _in_letter_order(counts), (None, None))
        self._native = _native.Motif(cells, id, name, sites, None, None)

    @classmethod
    def _of(cls, native: _native.Motif) -> Motif:
        motif = cls.__new__(cls)
        motif._native = native
        return motif

    def _given(self) -> _native.Object:
        return self._native.given()

    @property
    def id(self) -> str:
        """One word that tells it from others."""
        return self._native.fields()["id"]

    @property
    def name(self) -> str:
        """A further name, such as the factor's."""
        return self._native.fields()["name"]

    @property
    def alias(self) -> str | None:
        """TRANSFAC's ``ID``, where the id and the name are taken by ``AC`` and ``NA``; or HOMER's factor.

        >>> text = "AC M1\\nID V$AP1\\nNA Jun\\nP0 A C G T\\n01 9 0 0 0\\n//\\n"
        >>> mendov.motif.read(text)[0].alias
        'V$AP1'
        """
        return self._native.fields()["alias"]

    @property
    def is_rna(self) -> bool:
        """Whether its file spells it with U, so that `scan` reads one strand.

        >>> mendov.motif.read("Pos A C G U\\n1 0 0 0 1\\n")[0].is_rna
        True
        """
        return self._native.fields()["is_rna"]

    @property
    def frequencies(self) -> _arrays.Reals:
        """A copy, of shape (width, letters)."""
        return self._native.fields()["counts"]

    @property
    def sites(self) -> float:
        """The number of sites behind the frequencies."""
        return self._native.fields()["sites"]

    @property
    def log_e_value(self) -> float | None:
        """The natural logarithm of its E-value, if it has one."""
        return self._native.fields()["ln_e_value"]

    @property
    def e_value(self) -> float | None:
        """Its E-value, if it has one; 0 below 1e-308."""
        return None if self.log_e_value is None else math.exp(min(self.log_e_value, 709))

    @property
    def consensus(self) -> str:
        """A letter for each column, with IUPAC codes."""
        return self._native.consensus()

    def __repr__(self) -> str:
        return f"<Motif {self.id}: {self.consensus}, {self.sites:g} sites>"

    def _repr_svg_(self) -> str:
        return logo(self).svg


class Motifs(list[Motif], Result):
    """A list of motifs. In Jupyter a short one shows as logos.

    >>> mendov.motif.Motifs([mendov.motif.Motif(np.eye(4))]).save("mine.meme")
    """

    def __init__(self, motifs: Iterable[Motif] = ()) -> None:
        list.__init__(self, motifs)
        Result.__init__(self)

    def save(self, path: FilePath) -> None:
        """Writes minimal MEME, with a uniform background."""
        _native.Motif.save([motif._native for motif in self], _inputs.path_of(path))

    def _repr_svg_(self) -> str | None:
        return logo(self).svg if 0 < len(self) <= 10 else None


MotifsLike: TypeAlias = Motif | FilePath | Sequence[Motif | FilePath]


def _as_list(name: str, motifs: object) -> list[object]:
    items = list(motifs) if isinstance(motifs, list | tuple) else [motifs]
    if not items:
        raise ValueError(f"{name} is empty")
    if not all(isinstance(item, Motif) or _inputs.is_document(item) for item in items):
        raise ValueError(f"{name} must be paths or motifs; Motif(counts) makes one of an array")
    return items


def _as_background(value: Any) -> object:
    """Names, paths and frequencies stay as they are; the rest is a file's text, or sequences."""
    if _inputs.is_document(value):
        return _inputs.plain("background", value, "input")
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return as_records("background", value) if any(hasattr(item, "__len__") for item in items) else value


def _peaks(genome: Sequences | None, **named: Any) -> dict[str, object]:
    """A genome, and inputs that are sequences or else peaks on it."""

    def converted(name: str, value: Any) -> object:
        if genome is not None and _inputs.has_columns(value):
            # Any other index would move the summit out of the tenth column.
            is_placed = _labels.is_pandas(value) and "start" in [*value.index.names, *value.columns]
            lacks_chrom = is_placed and "chrom" in value.index.names and "chrom" not in value.columns
            return _inputs.table(name, value if lacks_chrom else dict(value.items()))
        return None if value is None else as_records(name, value)

    inputs = {name: converted(name, value) for name, value in named.items()}
    return {**inputs, "genome": None if genome is None else as_records("genome", genome)}


def read(path: FilePath) -> Motifs:
    """The motifs of a MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP or UniPROBE file.

    >>> mendov.motif.read(">m1 mine\\nA [9 0]\\nC [0 9]\\nG [0 0]\\nT [0 0]\\n")
    [<Motif m1: AC, 9 sites>]
    """
    return Motifs(map(Motif._of, _native.Motif.read(_inputs.plain("path", path, "input"))))


@keywords("motif find")
def find(
    sequences: Sequences,
    *,
    genome: Sequences | None = None,
    control: Sequences | None = None,
    database: MotifsLike | None = None,
    **options: Unpack[MotifFind],
) -> Motifs:
    """Discovers ``motifs`` (1) motifs, best first, by Gibbs sampling with zero or one site a sequence.

    With a ``genome``, sequences and controls are peaks: BED or narrowPeak, as a path or as columns.
    ``control`` has sequences without the motif, and ``database`` known motifs to compare with.

    >>> rng = np.random.default_rng(0)
    >>> flank = lambda: "".join(rng.choice(list("ACGT"), rng.integers(10, 50)))
    >>> mendov.motif.find([flank() + "TGACGTCA" + flank() for _ in range(40)], width=8)[0].consensus
    'TGACGTCA'
    """
    inputs = {
        **_peaks(genome, sequences=sequences, control=control),
        "database": None if database is None else _as_list("database", database),
    }
    return run(
        "motif find",
        Motifs,
        {**inputs, **options},
        output=lambda found: Motifs(map(Motif._of, _native.Motif.of(found))),
        report=Page,
    )


@keywords("motif scan")
def scan(
    motifs: MotifsLike,
    sequences: Sequences,
    *,
    genome: Sequences | None = None,
    background: Background | None = None,
    **options: Unpack[MotifScan],
) -> Table:
    """Every match up to a ``p_value`` (1e-4), in FIMO's columns. Positions count from 1.

    With a ``genome``, the sequences are peaks, as for `find`, and positions are on the genome.

    >>> site = mendov.motif.Motif(20 * np.eye(4)[[2, 0, 3, 3, 0, 1, 0]])
    >>> hits = mendov.motif.scan(site, "CCGATTACACCTGTAATCC", background="uniform")
    >>> hits["start"].tolist(), hits["strand"].tolist()
    ([3, 12], ['+', '-'])
    """
    inputs = {"motifs": _as_list("motifs", motifs), **_peaks(genome, sequences=sequences)}
    return run("motif scan", Table, {**inputs, "background": _as_background(background), **options})


@keywords("motif enrich")
def enrich(
    motifs: MotifsLike,
    sequences: Sequences,
    *,
    genome: Sequences | None = None,
    control: Sequences | None = None,
    **options: Unpack[MotifEnrich],
) -> Table:
    """A row for each motif, best first: whether more sequences have a site than their controls do.

    The controls are shuffles, or else those of ``control`` that are alike in length and composition.
    With a ``genome``, sequences and controls are peaks, as for `find`.

    >>> rng = np.random.default_rng(0)
    >>> flank = lambda: "".join(rng.choice(list("ACGT"), 40))
    >>> site = mendov.motif.Motif(20 * np.eye(4)[[2, 0, 3, 3, 0, 1, 0]], "GATTACA")
    >>> table = mendov.motif.enrich(site, [flank() + "GATTACA" + flank() for _ in range(30)])
    >>> table["with_site"].tolist(), bool(table["q"][0] < 1e-9), bool(table["central_q"][0] < 1e-9)
    ([30], True, True)
    """
    inputs = {"motifs": _as_list("motifs", motifs), **_peaks(genome, sequences=sequences, control=control)}
    return run("motif enrich", Table, {**inputs, **options}, report=Page)


@keywords("motif compare")
def compare(queries: MotifsLike, motifs: MotifsLike, **options: Unpack[MotifCompare]) -> Table:
    """The ``motifs`` that match each query with at most a ``q_value`` (0.05), best first.

    >>> known = mendov.motif.Motif(np.eye(4)[[2, 0, 3, 3, 0, 1, 0, 2]], "GATTACAG")
    >>> query = mendov.motif.Motif(np.eye(4)[[3, 2, 3, 0, 0, 3, 1]], "TGTAATC")
    >>> table = mendov.motif.compare(query, known)
    >>> table["motif"].tolist(), table["strand"].tolist(), table["offset"].tolist()
    (['GATTACAG'], ['-'], [1])
    """
    inputs = {"queries": _as_list("queries", queries), "motifs": _as_list("motifs", motifs)}
    return run("motif compare", Table, {**inputs, **options})


@keywords("motif columns")
def columns(
    alignment: Aligned, *, background: Background | None = None, **options: Unpack[MotifColumns]
) -> Table:
    """Each column's entropy, information and frequencies, or with ``pairs`` all mutual information.

    >>> mendov.motif.columns(["AAA", "ACC", "AAG", "ACT"])["information_bits"]
    array([2., 1., 0.])
    """
    inputs = {"alignment": as_aligned("alignment", alignment), "background": _as_background(background)}
    return run("motif columns", Table, {**inputs, **options})


@keywords("motif logo", without="output")
def logo(
    source: MotifsLike | Aligned, *, columns: tuple[int, int] | None = None, **options: Unpack[MotifLogo]
) -> Picture:
    """The logo of an alignment or of motifs. ``columns`` is the first and last to draw, from 1.

    >>> mendov.motif.logo(["TATAAT", "TATGAT", "TACAAT"], title="Pribnow box").save("logo.svg")
    """
    items = source if isinstance(source, list | tuple) else [source]
    if any(isinstance(item, Motif) for item in items):
        return run(
            "motif logo", Picture, {"motifs": _as_list("source", source), "columns": columns, **options}
        )
    return run("motif logo", Picture, {"source": as_aligned("source", source), "columns": columns, **options})
