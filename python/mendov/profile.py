"""Profile HMMs: building, aligning and searching, with HMMER3's files and scores.

``profiles`` is a `Profile`, the path of a HMMER3 file, or a list of those.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from . import _arrays, _inputs, _native
from ._aligned import as_aligned
from ._inputs import FilePath
from ._results import Picture, Records, Result, Table
from ._sequences import Aligned, Sequences, as_records
from ._verb import keywords, run

if TYPE_CHECKING:
    from ._keywords import ProfileAlign, ProfileBuild, ProfileLogo, ProfileSearch, ProfileTrain, Unpack

__all__ = ["Profile", "Profiles", "align", "build", "logo", "read", "search", "train"]


class Profile(Result):
    """One profile, from its HMMER3 text. ``len`` counts its match states, and ``str`` is that text.

    >>> (finger,) = mendov.profile.build(["CPECGKSF", "CDVCGKAF", "CEECGKAF"], name="finger")
    >>> finger, finger.emissions.shape
    (<Profile finger: 8 nodes of protein>, (8, 20))
    """

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    @classmethod
    def _of(cls, result: _native.Object) -> Profile:
        return Profiles._of(result)[0]

    def _given(self) -> _native.Object:
        return _native.contents("profile", self._text)

    @cached_property
    def _described(self) -> Any:
        return _native.describe_profile(_native.read_profiles(self._given()))

    @property
    def name(self) -> str:
        """One word."""
        return str(self._described["name"])

    @property
    def alphabet(self) -> str:
        """``"dna"`` or ``"protein"``."""
        return str(self._described["alphabet"])

    @property
    def consensus(self) -> str:
        """The likeliest letter of each match state."""
        return str(self._described["consensus"])

    @property
    def emissions(self) -> _arrays.Reals:
        """A copy of the match states' probabilities, with the letters in alphabetical order."""
        return _arrays.reals("emissions", self._described["emissions"].reshape(len(self), -1).copy())

    @property
    def transitions(self) -> _arrays.Reals:
        """A copy of m→m, m→i, m→d, i→m, i→i, d→m and d→d for the nodes 0 to M."""
        return _arrays.reals("transitions", self._described["transitions"].reshape(-1, 7).copy())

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
    def _of(cls, result: _native.Object) -> Profiles:
        return cls(map(Profile, _native.profile_texts(result)))

    def save(self, path: FilePath) -> None:
        """Writes one HMMER3 file."""
        _native.save_text("".join(map(str, self)), _inputs.path_of(path))


ProfilesLike: TypeAlias = Profile | FilePath | Sequence[Profile | FilePath]


def as_profiles(name: str, profiles: Any) -> list[Any]:
    """What an option of profiles takes. Values go as the contents of one file."""
    items = [profiles] if isinstance(profiles, Profile) or _inputs.is_document(profiles) else profiles
    if not isinstance(items, Iterable) or not (items := list(items)):
        raise ValueError(f"{name} must be a Profile, a path, or a list of one or more of those")
    return ["".join(map(str, items))] if all(isinstance(item, Profile) for item in items) else items


def _as_one_file(name: str, profiles: ProfilesLike) -> Any:
    file, *others = as_profiles(name, profiles)
    if others:
        raise ValueError(f"{name} must be one file, not several")
    return file


def read(path: FilePath) -> Profiles:
    """The profiles of a HMMER3 file.

    >>> _ = mendov.profile.build(["ACGTAC", "ACGAAC"], name="mine", output="family.hmm")
    >>> mendov.profile.read("family.hmm")
    [<Profile mine: 6 nodes of dna>]
    """
    return Profiles._of(_native.read_profiles(_inputs.plain("path", path, "input")))


@keywords("profile build")
def build(alignment: Aligned, **options: Unpack[ProfileBuild]) -> Profiles:
    """A profile for each alignment: of a file or files, a list of rows, or a dict from id to row.

    >>> len(mendov.profile.build(["CPECG-KSF", "CDVCG-KAF", "CEECGAKAF"])[0])
    8
    """
    arguments = {"alignment": as_aligned("alignment", alignment), **options}
    return run("profile build", Profiles, arguments, output=Profiles._of)


@keywords("profile train")
def train(sequences: Sequences, **options: Unpack[ProfileTrain]) -> Profile:
    """Learns a profile from unaligned sequences of one family.

    >>> mendov.profile.train(["CPECGKSFSQKSNLIRH", "CDVCGKAFSRSSHLTRH", "CEECGKAFNQSSNLTKH"]).alphabet
    'protein'
    """
    arguments = {"sequences": as_records("sequences", sequences), **options}
    return run("profile train", Profile, arguments, output=Profile._of)


@keywords("profile align")
def align(
    sequences: Sequences, model: ProfilesLike | None = None, **options: Unpack[ProfileAlign]
) -> Records:
    """Aligns sequences to a profile, or without a ``model`` to one learned from them; rows by id.

    Stockholm is for an ``output`` file.

    >>> family = mendov.profile.build(["CPECGKSFSQ", "CDVCGKAFSR", "CEECGKAFNQ"])
    >>> mendov.profile.align({"a": "CPECGKSFSQ", "b": "CPECKSFSQ"}, family, global_=True)
    {'a': 'CPECGKSFSQ', 'b': 'CPEC-KSFSQ'}
    """
    if str(options.get("format")).lower() == "stockholm" and options.get("output") is None:
        raise ValueError("format='stockholm' needs an output file")
    file = None if model is None else _as_one_file("model", model)
    arguments = {"sequences": as_records("sequences", sequences), "model": file, **options}
    return run("profile align", Records, arguments, save_model=Profile._of)


@keywords("profile search")
def search(
    profiles: ProfilesLike | Sequences | None = None,
    sequences: Sequences | None = None,
    *,
    query: Sequences | None = None,
    **options: Unpack[ProfileSearch],
) -> Table:
    """A row for each domain of each profile in each sequence, or in DNA for each hit on either strand.

    Positions count from 1. The name of an ``output`` file picks its format. HMMER's tables, ``report``,
    ``alignments`` and ``save_alignment`` give text, and ``save_model`` gives `Profiles`. Set one to True
    to find it in the result's ``extras``.

    >>> finger = mendov.profile.build(["CPECGKSFSQKSNLIRHQRTH", "CDVCGKAFSRSSHLTRHMRIH"])
    >>> proteins = {"p": "MSTAYKCEECGKTFSQSSNLTRHKRVHGE", "q": "MKVLAAGIVG"}
    >>> hits = mendov.profile.search(finger, proteins)
    >>> hits["target"].tolist(), hits["target_start"].tolist(), hits["target_end"].tolist()
    (['p'], [7], [27])

    With a ``query`` of single sequences there are no profiles, and the sequences may come first:

    >>> hits = mendov.profile.search(proteins, query={"z": "CPECGKSFSQKSNLIRHQRTH"}, iterations=3)
    >>> hits["profile"].tolist(), hits["target"].tolist(), hits.rounds
    (['z'], ['p'], 2)
    """
    if options.get("format") is not None and options.get("output") is None:
        raise ValueError("format needs an output file")
    if isinstance(query, Profile | Profiles):
        raise TypeError("query takes sequences; give profiles as the first argument")
    if query is not None and sequences is None:
        profiles, sequences = None, cast("Sequences | None", profiles)
    if sequences is None:
        raise TypeError("search needs the sequences to search")
    inputs = {
        "profiles": None if profiles is None else as_profiles("profiles", profiles),
        "query": None if query is None else as_records("query", query),
        "sequences": as_records("sequences", sequences),
    }
    return run("profile search", Table, {**inputs, **options}, save_model=Profiles._of)


@keywords("profile logo", without="output")
def logo(
    profile: ProfilesLike, *, columns: tuple[int, int] | None = None, **options: Unpack[ProfileLogo]
) -> Picture:
    """The logo of a profile. ``columns`` is the first and last node to draw, from 1.

    >>> mendov.profile.logo(mendov.profile.build(["TATAAT", "TATGAT", "TACAAT"])).save("logo.svg")
    """
    arguments = {"profile": _as_one_file("profile", profile), "columns": columns, **options}
    return run("profile logo", Picture, arguments)
