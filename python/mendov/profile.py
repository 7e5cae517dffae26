"""Profile HMMs: building, aligning and searching, with HMMER3's files and scores.

``profiles`` is a `Profile`, the path of a HMMER3 file, or a list of those.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

from . import _arrays, _inputs, _native
from ._call import Call, Layout, Records, Wanted, several
from ._inputs import Aligned, FilePath, Residues, Sequences, Source
from ._results import Result, Table

__all__ = ["Profile", "Profiles", "align", "build", "read", "search", "train"]

Effective: TypeAlias = Literal["entropy", "all"] | float

_DOMAINS = Layout(
    "target profile",
    "target_start target_end profile_start profile_end envelope_start envelope_end domain domains "
    "target_length profile_length",
)


class Profile(Result):
    """One profile, from its HMMER3 text. ``len`` counts its match states, and ``str`` is that text.

    >>> (finger,) = mendov.profile.build(["CPECGKSF", "CDVCGKAF", "CEECGKAF"], name="finger")
    >>> finger, finger.emissions.shape
    (<Profile finger: 8 nodes of protein>, (8, 20))
    """

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    @cached_property
    def _fields(self) -> Any:
        file = _native.File.text("profile", self._text)
        with _inputs.translating():
            return _native.describe_profile(file.path)

    @property
    def name(self) -> str:
        """One word."""
        return str(self._fields[0])

    @property
    def alphabet(self) -> str:
        """``"dna"`` or ``"protein"``."""
        return str(self._fields[1])

    @property
    def consensus(self) -> str:
        """The likeliest letter of each match state."""
        return str(self._fields[2])

    @property
    def emissions(self) -> _arrays.Reals:
        """A copy of the match states' probabilities, with the letters in alphabetical order."""
        return _arrays.reals("emissions", self._fields[3].reshape(len(self), -1).copy())

    @property
    def transitions(self) -> _arrays.Reals:
        """A copy of m→m, m→i, m→d, i→m, i→i, d→m and d→d for the nodes 0 to M."""
        return _arrays.reals("transitions", self._fields[4].reshape(-1, 7).copy())

    def save(self, path: FilePath) -> None:
        """Writes a HMMER3 file."""
        Profiles([self]).save(path)

    def __len__(self) -> int:
        return len(self.consensus)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Profile {self.name}: {len(self):,} nodes of {self.alphabet}>"


class Profiles(list[Profile], Result):
    """A list of profiles.

    >>> mendov.profile.build(["ACGTAC", "ACGAAC"]).save("family.hmm")
    """

    def __init__(self, profiles: Iterable[Profile] = ()) -> None:
        list.__init__(self, profiles)
        Result.__init__(self)

    @classmethod
    def _of(cls, text: str) -> "Profiles":
        return cls(Profile(part + "\n//\n") for part in text.split("\n//\n")[:-1])

    def save(self, path: FilePath) -> None:
        """Writes one HMMER3 file."""
        _native.save_text("".join(map(str, self)), _inputs.path_of(path))


ProfilesLike: TypeAlias = Profile | FilePath | Sequence[Profile | FilePath]


def profile_files(name: str, profiles: object) -> list[Source]:
    items = several(profiles)
    if not items:
        raise ValueError(f"{name} is empty")
    if all(isinstance(item, Profile) for item in items):
        return [_native.File.text(name, "".join(map(str, items)))]
    return [_inputs.document(name, str(item) if isinstance(item, Profile) else item) for item in items]


def _alphabet_of(profiles: ProfilesLike) -> str:
    file = profile_files("profiles", several(profiles)[:1])[0]
    return _native.describe_profile(_inputs.path_of(file))[1]


def read(path: FilePath) -> Profiles:
    """The profiles of a HMMER3 file.

    >>> _ = mendov.profile.build(["ACGTAC", "ACGAAC"], name="mine", output="family.hmm")
    >>> mendov.profile.read("family.hmm")
    [<Profile mine: 6 nodes of dna>]
    """
    file = _inputs.document("path", path)
    with _inputs.translating():
        return Profiles(map(Profile, _native.read_profiles(_inputs.path_of(file))))


def build(
    alignment: Aligned,
    *,
    name: str | None = None,
    effective: Effective | None = None,
    alphabet: Residues | None = None,
    min_filled: float | None = None,
    hand: bool = False,
    no_weights: bool = False,
    seed: int = 1,
    output: FilePath | None = None,
) -> Profiles:
    """A profile for each alignment: of a file or files, a list of rows, or a dict from id to row.

    A column is a match state if ``min_filled`` (0.5) of the weight has a residue there, or with
    ``hand`` if the file marks it. ``effective`` is how many sequences the counts stand for.

    >>> len(mendov.profile.build(["CPECG-KSF", "CDVCG-KAF", "CEECGAKAF"])[0])
    8
    """
    call = Call("profile build", name=name, effective=effective, alphabet=alphabet, min_filled=min_filled)
    call.options(hand=hand, no_weights=no_weights, seed=seed)
    call.inputs(_inputs.alignments("alignment", alignment, alphabet))
    return call.text("hmm", Profiles._of) if output is None else call.run(_inputs.path_of(output), Profiles)


def train(
    sequences: Sequences,
    *,
    name: str | None = None,
    effective: Effective | None = None,
    alphabet: Residues | None = None,
    restarts: int | None = None,
    iterations: int | None = None,
    region: str | None = None,
    seed: int = 1,
) -> Profile:
    """Learns a profile from unaligned sequences of one family.

    >>> mendov.profile.train(["CPECGKSFSQKSNLIRH", "CDVCGKAFSRSSHLTRH", "CEECGKAFNQSSNLTKH"]).alphabet
    'protein'
    """
    call = Call("profile train", name=name, effective=effective, alphabet=alphabet, restarts=restarts)
    call.options(iterations=iterations, region=region, seed=seed).sequences(
        sequences, _inputs.residues(alphabet)
    )
    return call.text("hmm", Profile)


def align(
    sequences: Sequences,
    model: ProfilesLike | None = None,
    *,
    name: str | None = None,
    global_: bool = False,
    method: Literal["accuracy", "viterbi"] | None = None,
    format: Literal["fasta", "a2m", "stockholm"] | None = None,
    alphabet: Residues | None = None,
    restarts: int | None = None,
    iterations: int | None = None,
    region: str | None = None,
    seed: int = 1,
    save_model: Wanted = False,
    output: FilePath | None = None,
) -> Records:
    """Aligns sequences to a profile, or without a ``model`` to one learned from them; rows by id.

    ``name`` picks one of several profiles. ``save_model`` gives the one that was learned.
    Stockholm is for an ``output`` file.

    >>> family = mendov.profile.build(["CPECGKSFSQ", "CDVCGKAFSR", "CEECGKAFNQ"])
    >>> mendov.profile.align({"a": "CPECGKSFSQ", "b": "CPECKSFSQ"}, family, global_=True)
    {'a': 'CPECGKSFSQ', 'b': 'CPEC-KSFSQ'}
    """
    if format == "stockholm" and output is None:
        raise ValueError("format='stockholm' needs an output file")
    call = Call("profile align", name=name, global_=global_, method=method, format=format, alphabet=alphabet)
    call.options(restarts=restarts, iterations=iterations, region=region, seed=seed)
    call.repeated("model", [] if model is None else profile_files("model", model))
    call.sequences(sequences, _inputs.residues(alphabet) if model is None else lambda: _alphabet_of(model))
    return call.extra_text("save_model", save_model, "hmm", Profile).records(None, output)


def searching(profiles: ProfilesLike, **options: object) -> Call:
    return Call("profile search", **options).repeated("model", profile_files("profiles", profiles))


def finish_search(
    call: Call,
    tblout: Wanted = False,
    domtblout: Wanted = False,
    alignments: Wanted = False,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    for name, wanted in [("tblout", tblout), ("domtblout", domtblout), ("alignments", alignments)]:
        call.extra_text(name, wanted, "txt", str)
    return call.plot(plot).table(_DOMAINS, output)


def search(
    profiles: ProfilesLike,
    sequences: Sequences,
    *,
    cut_ga: bool = False,
    max_e: float | None = None,
    min_score: float | None = None,
    max_domain_e: float | None = None,
    min_domain_score: float | None = None,
    scan: bool = False,
    best: bool = False,
    max: bool = False,
    comparisons: float | None = None,
    domain_comparisons: float | None = None,
    region: str | None = None,
    seed: int = 1,
    tblout: Wanted = False,
    domtblout: Wanted = False,
    alignments: Wanted = False,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """A row for each domain of each profile in each sequence. Positions count from 1.

    Hits are reported up to a ``max_e`` (10), from a ``min_score``, or by each profile's gathering
    threshold. ``scan`` gives hmmscan's order and E-values, ``best`` keeps the best of overlapping
    domains, and ``comparisons`` is HMMER's Z. ``tblout``, ``domtblout`` and ``alignments`` give text.

    >>> finger = mendov.profile.build(["CPECGKSFSQKSNLIRHQRTH", "CDVCGKAFSRSSHLTRHMRIH"])
    >>> hits = mendov.profile.search(finger, {"p": "MSTAYKCEECGKTFSQSSNLTRHKRVHGE", "q": "MKVLAAGIVG"})
    >>> hits["target"].tolist(), hits["target_start"].tolist(), hits["target_end"].tolist()
    (['p'], [7], [27])
    """
    call = searching(profiles, cut_ga=cut_ga, max_e=max_e, min_score=min_score, scan=scan, best=best)
    call.options(max_domain_e=max_domain_e, min_domain_score=min_domain_score, max=max, seed=seed)
    call.options(comparisons=comparisons, domain_comparisons=domain_comparisons, region=region)
    call.sequences(sequences, lambda: _alphabet_of(profiles))
    return finish_search(call, tblout, domtblout, alignments, plot, output)
