"""Pairs of sequences: scores, alignments and substitution matrices.

These choose the scores. ``matrix`` is a name such as ``"BLOSUM62"`` or ``"PAM120"``, a `Matrix` or a
path; ``match`` and ``mismatch`` may stand for it. ``gap_open`` is the cost of a gap's first position,
and ``gap_extend`` that of each further one. ``background`` is a dict of letter frequencies.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels, _native
from ._call import Call, Layout
from ._inputs import Aligned, FilePath, Residues, Sequences
from ._results import Result, Table
from .chain import ChainLike, chain_file
from .motif import Strand

__all__ = ["Matrix", "align", "matrix", "score", "show"]

EValues: TypeAlias = Literal["auto", "shuffles", "none"]

_PAIRS = Layout(
    "query target strand cigar query_row target_row",
    "query_start query_end target_start target_end length identities gaps",
)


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
    def _of(cls, text: str) -> "Matrix":
        found = cls([[0]], "A")
        found._text = text
        return found

    def _lines(self) -> list[list[str]]:
        return [line.split() for line in self._text.splitlines() if not line.startswith("#")]

    @property
    def letters(self) -> list[str]:
        """Of the rows and the columns."""
        return self._lines()[0]

    @property
    def scores(self) -> _arrays.Reals:
        """A copy."""
        return np.array([line[1:] for line in self._lines()[1:]], np.float64)

    def __getitem__(self, letters: tuple[str, str]) -> float:
        places = {letter.upper(): place for place, letter in enumerate(self.letters)}
        return float(self.scores[places[letters[0].upper()], places[letters[1].upper()]])

    def __repr__(self) -> str:
        return self._text


MatrixLike: TypeAlias = Matrix | FilePath


def _call(verb: str, matrix: MatrixLike | None, **options: object) -> Call:
    if not isinstance(matrix, Matrix | str | os.PathLike | None):
        raise ValueError("matrix must be a name, a path, or Matrix(scores, letters)")
    given = _native.File.text("matrix", str(matrix)) if isinstance(matrix, Matrix) else matrix
    return Call(f"pair {verb}", matrix=given, **options)


def score(
    aligned: Aligned,
    *,
    matrix: MatrixLike | None = None,
    match: float | None = None,
    mismatch: float | None = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    background: Mapping[str, float] | None = None,
    alphabet: Residues | None = None,
    free_ends: bool = False,
    e_values: EValues | None = None,
    seed: int = 1,
    output: FilePath | None = None,
) -> Table:
    """Scores every two rows of an alignment: a path, a list of rows, or a dict from id to row.

    >>> rows = ["HEAGAWGHE-E", "--P-AW-HEAE"]
    >>> mendov.pair.score(rows, matrix="BLOSUM50", gap_open=8, gap_extend=8)["score"]
    array([1.])
    """
    call = _call("score", matrix, match=match, mismatch=mismatch, gap_open=gap_open, gap_extend=gap_extend)
    call.options(background=background, alphabet=alphabet, free_ends=free_ends, e_values=e_values, seed=seed)
    return call.inputs([_inputs.aligned("aligned", aligned, alphabet)]).table(_PAIRS, output)


def _aligning(a: Sequences, b: Sequences | None, matrix: MatrixLike | None = None, **options: Any) -> Call:
    alphabet = _inputs.residues(options.get("alphabet"))
    files = [
        _inputs.one_file(name, given, alphabet)
        for name, given in [("a", a), ("b", b)]
        if given is not None or name == "a"
    ]
    return _call("align", matrix, **options).inputs(files)


def align(
    a: Sequences,
    b: Sequences | None = None,
    *,
    global_: bool = False,
    free_ends: bool = False,
    strand: Strand | None = None,
    matrix: MatrixLike | None = None,
    match: float | None = None,
    mismatch: float | None = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    background: Mapping[str, float] | None = None,
    alphabet: Residues | None = None,
    format: Literal["scores", "alignments", "text", "fasta"] | None = None,
    max_e: float | None = None,
    e_values: EValues | None = None,
    comparisons: int | None = None,
    region: str | None = None,
    seed: int = 1,
    output: FilePath | None = None,
) -> Table:
    """Aligns every sequence of ``a`` with every one of ``b``, or of ``a`` itself; locally by default.

    ``format="alignments"`` adds each alignment's place, counts, CIGAR and rows; ``"text"`` and
    ``"fasta"`` are for an ``output`` file. ``max_e`` leaves out pairs with a larger E-value.

    >>> hit = mendov.pair.align(
    ...     "HEAGAWGHEE", "PAWHEAE", matrix="BLOSUM50", gap_open=8, gap_extend=8, format="alignments"
    ... )
    >>> hit["score"][0].item(), hit["query_row"][0], hit["target_row"][0]
    (28.0, 'AWGHE', 'AW-HE')
    """
    if format in ("text", "fasta") and output is None:
        raise ValueError(f"format={format!r} needs an output file; show returns alignments as text")
    call = _aligning(a, b, matrix, alphabet=alphabet, match=match, mismatch=mismatch, background=background)
    call.options(gap_open=gap_open, gap_extend=gap_extend, global_=global_, free_ends=free_ends)
    call.options(strand=strand, format=format, max_e=max_e, e_values=e_values)
    return call.options(comparisons=comparisons, region=region, seed=seed).table(_PAIRS, output)


def show(a: Sequences, b: Sequences | None = None, **options: Any) -> str:
    """Alignments to read. The options are those of `align`.

    >>> "GATTACA" in mendov.pair.show("CCGATTACACC", "GATTACA")
    True
    """
    file = _native.File.bytes_output("output.txt")
    _aligning(a, b, format="text", **options).run(file, Result)
    return file.take_bytes().decode(errors="replace")


def matrix(
    matrix: MatrixLike | None = None,
    *,
    pam: float | None = None,
    chain: "ChainLike | None" = None,
    kappa: float | None = None,
    from_: Aligned | None = None,
    identity: float | Literal["none"] | None = None,
    pseudocount: float | None = None,
    per_bit: float | None = None,
    digits: int | None = None,
    match: float | None = None,
    mismatch: float | None = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    background: Mapping[str, float] | None = None,
    alphabet: Residues | None = None,
    statistics: bool = False,
    output: FilePath | None = None,
) -> Matrix:
    """A named matrix, the PAM matrix of a ``chain`` at a distance, or one counted ``from_`` alignments.

    ``statistics`` puts its lambda, K and entropy in ``extras``. ``output`` also writes the matrix.

    >>> blosum = mendov.pair.matrix("BLOSUM62", statistics=True)
    >>> blosum["W", "W"], round(blosum.extras["statistics"]["lambda"], 2)
    (11.0, 0.32)
    """

    def call() -> Call:
        call = _call("matrix", matrix, pam=pam, kappa=kappa, identity=identity, pseudocount=pseudocount)
        call.options(per_bit=per_bit, digits=digits, match=match, mismatch=mismatch, background=background)
        call.options(gap_open=gap_open, gap_extend=gap_extend, alphabet=alphabet)
        call.options(chain=None if chain is None else chain_file("chain", chain))
        return call.repeated("from", [] if from_ is None else _inputs.alignments("from_", from_, alphabet))

    if output is not None:
        call().run(_inputs.path_of(output), Result)
    found = call().text("txt", Matrix._of)
    if statistics:
        found.extras["statistics"] = call().options(statistics=True).table(Layout("quantity"))
    return found
