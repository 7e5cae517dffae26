"""Pairs of sequences: scores, alignments and substitution matrices.

Every function takes the same arguments for its scores.
``matrix`` is a name such as ``"BLOSUM62"`` or ``"PAM120"``, a `Matrix` or a path; ``match`` and
``mismatch`` may stand for it. ``gap_open`` is the cost of a gap's first position, and ``gap_extend``
that of each further one. ``background`` is a dict of letter frequencies.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _labels, _native
from ._aligned import as_aligned
from ._inputs import Tabular
from ._results import Result, Table
from ._sequences import Aligned, Sequences, as_records
from ._verb import keywords, run
from .chain import ChainLike, as_chain

if TYPE_CHECKING:
    from ._keywords import PairAlign, PairMatrix, PairScore, PairShow, Unpack

__all__ = ["Matrix", "align", "matrix", "score", "show"]


class Matrix(Result):
    """A substitution matrix; ``str(matrix)`` is its NCBI text.

    >>> own = mendov.pair.Matrix(3 * np.eye(4) - 1, "ACGT")
    >>> own["A", "A"], own["A", "G"]
    (2.0, -1.0)
    """

    def __init__(self, scores: ArrayLike, letters: Sequence[str]) -> None:
        super().__init__()
        scores = _labels.arranged("scores", scores, list(letters), list(letters))
        rows = zip(letters, _arrays.reals("scores", scores, (len(letters),) * 2).tolist(), strict=True)
        lines = [["", *letters], *([letter, *map(str, row)] for letter, row in rows)]
        self._text = "".join(" ".join(line) + "\n" for line in lines)

    @classmethod
    def _of(cls, text: str) -> Matrix:
        found = cls([[0]], "A")
        found._text = text
        return found

    def _given(self) -> _native.Object:
        return _native.contents("matrix", self._text)

    def _lines(self) -> list[list[str]]:
        return [line.split() for line in self._text.splitlines() if not line.startswith("#")]

    @property
    def letters(self) -> list[str]:
        """The letters, in the order of the rows and columns of `scores`."""
        return self._lines()[0]

    @property
    def scores(self) -> _arrays.Reals:
        """The scores, as a new square array."""
        return np.array([line[1:] for line in self._lines()[1:]], np.float64)

    def __getitem__(self, letters: tuple[str, str]) -> float:
        places = {letter.upper(): place for place, letter in enumerate(self.letters)}
        return float(self.scores[places[letters[0].upper()], places[letters[1].upper()]])

    def __repr__(self) -> str:
        return self._text


MatrixLike: TypeAlias = Matrix | Tabular


class _Text(Result):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text


@keywords("pair score")
def score(aligned: Aligned, **options: Unpack[PairScore]) -> Table:
    """Scores every two rows of an alignment: a path, a list of rows, or a dict from id to row.

    >>> rows = ["HEAGAWGHE-E", "--P-AW-HEAE"]
    >>> mendov.pair.score(rows, matrix="BLOSUM50", gap_open=8, gap_extend=8)["score"]
    array([1.])
    """
    return run("pair score", Table, {"aligned": as_aligned("aligned", aligned), **options})


def _sets(a: Sequences, b: Sequences | None) -> dict[str, Any]:
    return {"queries": as_records("a", a), "targets": None if b is None else as_records("b", b)}


@keywords("pair align")
def align(a: Sequences, b: Sequences | None = None, **options: Unpack[PairAlign]) -> Table:
    """Aligns every sequence of ``a`` with every one of ``b``, or of ``a`` itself; locally by default.

    ``format="alignments"`` adds each alignment's place, counts, CIGAR and rows; ``"text"`` and
    ``"fasta"`` are for an ``output`` file.

    >>> hit = mendov.pair.align(
    ...     "HEAGAWGHEE", "PAWHEAE", matrix="BLOSUM50", gap_open=8, gap_extend=8, format="alignments"
    ... )
    >>> hit["score"][0].item(), hit["query_row"][0], hit["target_row"][0]
    (28.0, 'AWGHE', 'AW-HE')
    """
    if str(format := options.get("format")).lower() in ("text", "fasta") and options.get("output") is None:
        raise ValueError(f"format={format!r} needs an output file; show returns alignments as text")
    return run("pair align", Table, {**_sets(a, b), **options})


@keywords("pair align", without="format output")
def show(a: Sequences, b: Sequences | None = None, **options: Unpack[PairShow]) -> str:
    """The alignments of `align` as text to print, with their matches marked.

    >>> "GATTACA" in mendov.pair.show("CCGATTACACC", "GATTACA")
    True
    """
    return run("pair align", _Text, {**_sets(a, b), "format": "text", **options}, output=_Text).text


@keywords("pair matrix")
def matrix(
    matrix: MatrixLike | None = None,
    *,
    chain: ChainLike | None = None,
    from_: Aligned | None = None,
    statistics: bool = False,
    **options: Unpack[PairMatrix],
) -> Matrix:
    """A named matrix, the PAM matrix of a ``chain`` at a distance, or one counted ``from_`` alignments.

    ``statistics=True`` puts its lambda, K and entropy in ``extras["statistics"]``. With an ``output`` file,
    the matrix is both written and returned.

    >>> blosum = mendov.pair.matrix("BLOSUM62", statistics=True)
    >>> blosum["W", "W"], round(blosum.extras["statistics"]["lambda"], 2)
    (11.0, 0.32)
    """
    inputs = {
        "matrix": matrix,
        "chain": None if chain is None else as_chain("chain", chain),
        "from_": None if from_ is None else as_aligned("from_", from_),
    }
    return run(
        "pair matrix", Matrix, {**inputs, "statistics": bool(statistics), **options}, output=Matrix._of
    )
