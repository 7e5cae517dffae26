"""Motifs: discovery, scanning, and the columns of an alignment.

``motifs`` is a `Motif`, a list of them, or the path of a file that `read` takes. An
``alignment`` is a path, a file's text, a list of rows or a dict from id to row. A ``background`` is
``"input"``, ``"uniform"``, a dict or list of frequencies, or a path.
"""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels, _native
from ._call import Call, Layout, Wanted, several
from ._inputs import Aligned, FilePath, Residues, Sequences, Source
from ._results import Page, Picture, Result, Table

__all__ = ["Motif", "Motifs", "columns", "find", "logo", "read", "scan"]

Background: TypeAlias = FilePath | Mapping[str, float] | ArrayLike
Strand: TypeAlias = Literal["both", "given"]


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
    def _of(cls, native: _native.Motif) -> "Motif":
        motif = cls.__new__(cls)
        motif._native = native
        return motif

    @property
    def id(self) -> str:
        """One word that tells it from others."""
        return self._native.fields()[1]

    @property
    def name(self) -> str:
        """A further name, such as the factor's."""
        return self._native.fields()[2]

    @property
    def alias(self) -> str | None:
        """TRANSFAC's ``ID``, where the id and the name are taken by ``AC`` and ``NA``; or HOMER's factor.

        >>> text = "AC M1\\nID V$AP1\\nNA Jun\\nP0 A C G T\\n01 9 0 0 0\\n//\\n"
        >>> mendov.motif.read(text)[0].alias
        'V$AP1'
        """
        return self._native.fields()[5]

    @property
    def is_rna(self) -> bool:
        """Whether its file spells it with U, so that `scan` reads one strand.

        >>> mendov.motif.read("Pos A C G U\\n1 0 0 0 1\\n")[0].is_rna
        True
        """
        return self._native.fields()[6]

    @property
    def frequencies(self) -> _arrays.Reals:
        """A copy, of shape (width, letters)."""
        return self._native.fields()[0]

    @property
    def sites(self) -> float:
        """The number of sites behind the frequencies."""
        return self._native.fields()[3]

    @property
    def log_e_value(self) -> float | None:
        """The natural logarithm of its E-value, if it has one."""
        return self._native.fields()[4]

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


def _files(name: str, motifs: object) -> list[Source]:
    items = several(motifs)
    if not items:
        raise ValueError(f"{name} is empty")
    if not all(isinstance(item, Motif | str | bytes | os.PathLike) for item in items):
        raise ValueError(f"{name} must be paths or motifs; Motif(counts) makes one of an array")
    if all(isinstance(item, Motif) for item in items):
        return [_native.File.motifs(name, [item._native for item in items])]
    return [
        _files(name, item)[0] if isinstance(item, Motif) else _inputs.document(name, item) for item in items
    ]


def read(path: FilePath) -> Motifs:
    """The motifs of a MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP or UniPROBE file.

    >>> mendov.motif.read(">m1 mine\\nA [9 0]\\nC [0 9]\\nG [0 0]\\nT [0 0]\\n")
    [<Motif m1: AC, 9 sites>]
    """
    file = _inputs.document("path", path)
    with _inputs.translating():
        return Motifs(map(Motif._of, _native.Motif.read(_inputs.path_of(file))))


def find(
    sequences: Sequences,
    *,
    genome: Sequences | None = None,
    window: int | None = None,
    motifs: int | None = None,
    width: int | None = None,
    min_width: int | None = None,
    max_width: int | None = None,
    method: Literal["gibbs", "em"] | None = None,
    sites: Literal["oops", "zoops", "any"] | None = None,
    strand: Strand | None = None,
    palindrome: bool = False,
    keep_repeats: bool = False,
    control: Sequences | None = None,
    order: int | None = None,
    restarts: int | None = None,
    alphabet: Residues | None = None,
    database: MotifsLike | None = None,
    region: str | None = None,
    seed: int = 1,
    sites_out: Wanted = False,
    report: Wanted = False,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Motifs:
    """Discovers ``motifs`` (1) motifs, best first, by Gibbs sampling with zero or one site a sequence.

    With a ``genome``, sequences and controls are peaks: BED or narrowPeak, as a path or as columns.
    ``control`` has sequences without the motif, and ``database`` known motifs to compare with.
    ``sites_out`` gives the sites, and ``report`` a page with logos and positions. Simple repeats are
    left out, unless ``keep_repeats``.

    >>> rng = np.random.default_rng(0)
    >>> flank = lambda: "".join(rng.choice(list("ACGT"), rng.integers(10, 50)))
    >>> mendov.motif.find([flank() + "TGACGTCA" + flank() for _ in range(40)], width=8)[0].consensus
    'TGACGTCA'
    """

    def one(name: str, given: Any, may_be_peaks: bool) -> Source | None:
        if may_be_peaks and _inputs.has_columns(given):
            return _inputs.table(name, given, header=False)
        return None if given is None else _inputs.one_file(name, given, _inputs.residues(alphabet))

    call = Call("motif find", window=window, motifs=motifs, width=width, min_width=min_width)
    call.options(max_width=max_width, method=method, sites=sites, strand=strand, palindrome=palindrome)
    call.options(order=order, restarts=restarts, alphabet=alphabet, region=region, seed=seed)
    call.options(keep_repeats=keep_repeats)
    call.options(genome=one("genome", genome, False), control=one("control", control, genome is not None))
    call.repeated("database", [] if database is None else _files("database", database))
    if genome is not None and _inputs.has_columns(sequences):
        call.inputs([_inputs.table("sequences", sequences, header=False)])
    else:
        call.sequences(sequences, _inputs.residues(alphabet))
    bed = Layout(
        "chrom name strand", "start end score", header="chrom start end name score strand", extension="bed"
    )
    call.plot(plot).extra("sites_out", sites_out, bed).extra_text("report", report, "html", Page)
    if output is not None:
        return call.run(_inputs.path_of(output), Motifs)
    file = _native.File.value_output("output.meme")
    return call.run(file, lambda: Motifs(map(Motif._of, file.take_motifs())))


def scan(
    motifs: MotifsLike,
    sequences: Sequences,
    *,
    motif: str | Sequence[str] | None = None,
    p_value: float | None = None,
    background: Background | None = None,
    pseudocount: float | None = None,
    strand: Strand | None = None,
    genome_coordinates: bool = False,
    region: str | None = None,
    output: FilePath | None = None,
) -> Table:
    """Every match up to a ``p_value`` (1e-4), in FIMO's columns. Positions count from 1.

    ``motif`` picks some of the motifs by id or name. With ``genome_coordinates``, hits in a record
    named like ``chr1:1001-1018`` are placed on ``chr1``.

    >>> site = mendov.motif.Motif(20 * np.eye(4)[[2, 0, 3, 3, 0, 1, 0]])
    >>> hits = mendov.motif.scan(site, "CCGATTACACCTGTAATCC", background="uniform")
    >>> hits["start"].tolist(), hits["strand"].tolist()
    ([3, 12], ['+', '-'])
    """

    def alphabet() -> str:
        first = several(motifs)[0]
        first = first if isinstance(first, Motif) else read(first)[0]
        return "dna" if first.frequencies.shape[1] == 4 else "protein"

    call = Call("motif scan", p_value=p_value, background=background, pseudocount=pseudocount)
    call.options(strand=strand, genome_coordinates=genome_coordinates, region=region)
    call.repeated("motifs", _files("motifs", motifs))
    call.repeated("motif", several(motif)).sequences(sequences, alphabet)
    return call.table(
        Layout("motif_id motif_alt_id sequence_name strand matched_sequence", "start stop"), output
    )


def columns(
    alignment: Aligned,
    *,
    pseudocount: float | None = None,
    small_sample: bool = False,
    alphabet: Residues | None = None,
    background: Background | None = None,
    pairs: bool = False,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Each column's entropy, information and frequencies, or with ``pairs`` all mutual information.

    >>> mendov.motif.columns(["AAA", "ACC", "AAG", "ACT"])["information_bits"]
    array([2., 1., 0.])
    """
    call = Call("motif columns", pseudocount=pseudocount, small_sample=small_sample, alphabet=alphabet)
    call.options(background=background, pairs=pairs).inputs(
        [_inputs.aligned("alignment", alignment, alphabet)]
    )
    return call.plot(plot).table(Layout(integers="column column_a column_b"), output)


def logo(
    source: MotifsLike | Aligned,
    *,
    motif: str | Sequence[str] | None = None,
    columns: tuple[int, int] | None = None,
    all_columns: bool = False,
    title: str | None = None,
    pseudocount: float | None = None,
    small_sample: bool = False,
    alphabet: Residues | None = None,
    plot: FilePath | None = None,
) -> Picture:
    """The logo of an alignment or of motifs. ``columns`` is the first and last to draw, from 1.

    Insert columns are left out, unless ``all_columns``. A path for ``plot`` also writes it as SVG or PNG.

    >>> mendov.motif.logo(["TATAAT", "TATGAT", "TACAAT"], title="Pribnow box").save("logo.svg")
    """

    def call() -> Call:
        is_motifs = any(isinstance(item, Motif) for item in several(source)[:1])
        files = _files("source", source) if is_motifs else [_inputs.aligned("source", source, alphabet)]
        span = None if columns is None else "-".join(map(str, several(columns)))
        call = Call(
            "motif logo", columns=span, title=title, pseudocount=pseudocount, small_sample=small_sample
        )
        call.options(all_columns=all_columns, alphabet=alphabet)
        return call.repeated("motif", several(motif)).inputs(files)

    if isinstance(plot, str | os.PathLike):
        call().run(_inputs.path_of(plot), Result)
    return call().text("svg", Picture)
