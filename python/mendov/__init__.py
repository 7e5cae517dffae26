"""Probabilistic sequence analysis and statistical genetics.

cpg        CpG islands and unmethylated regions
hmm        Hidden Markov models, and classes that stand in for hmmlearn's
chromatin  Chromatin states from histone marks
motif      Finding, scanning for and comparing motifs
profile    Profile HMMs of families, and searches with them
pair       Alignments of two sequences, and substitution matrices
chain      Markov chains
pop        Population genetics
mcmc       Samplers, annealing, and checks of their chains
digest     Restriction enzymes and maps
dask       Some of these on a cluster

Each area of the ``mendov`` command is a module, each verb a function, and each flag an argument:
``mendov cpg find --min-confidence 0.5`` is ``mendov.cpg.find(..., min_confidence=0.5)``. An argument
left at None takes the command's default. These mean the same everywhere:

sequences
    Letters as str or bytes, an array of codes, FASTA text, a table, a path, a list of sequences or of paths,
    or a dict from id to sequence.
region
    ``"ID"`` or ``"ID:START-END"``, counted from 1 with both ends included.
output
    Writes the result to this file, as ``-o`` does, in place of returning its columns.
plot
    True puts a `Picture` in the result's ``picture``; a path writes SVG, PDF or PNG. ``plot_size``, such as
    ``"85mm"`` or ``"180x60mm"``, and ``dpi`` say how large.
further outputs, such as ``trace``
    True puts a table under that name in the result's ``extras``; a path writes the file.

Most functions return a `Table`. Bad input raises ValueError, and doubtful input gives an `InputWarning`.

>>> import mendov
>>> mendov.cpg.score(["CGCG", "ATTA"])["log_odds_bits"].round(4)
array([ 4.085 , -2.6532])
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import chain, chromatin, cpg, digest, hmm, mcmc, motif, pair, pop, profile
    from ._native import VERSION as __version__
    from ._results import InputWarning, Picture, Records, Table
    from ._sequences import read
    from ._threads import get_threads, set_threads, using_threads

__all__ = [
    "InputWarning",
    "Picture",
    "Records",
    "Table",
    "__version__",
    "chain",
    "chromatin",
    "cpg",
    "digest",
    "get_threads",
    "hmm",
    "mcmc",
    "motif",
    "pair",
    "pop",
    "profile",
    "read",
    "set_threads",
    "using_threads",
]

_HOMES = {
    "read": "_sequences",
    **dict.fromkeys(["InputWarning", "Picture", "Records", "Table"], "_results"),
    **dict.fromkeys(["get_threads", "set_threads", "using_threads"], "_threads"),
}

# Pickles from version 0.1.0 look for Records there.
sys.modules[f"{__name__}._call"] = sys.modules[__name__]

if not TYPE_CHECKING:
    # Parts load when first used, so that the command starts without NumPy.
    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("._native", __name__).VERSION
        if name in _HOMES:
            return getattr(import_module(f".{_HOMES[name]}", __name__), name)
        if name in __all__ or name in ("base", "dask", "vhmm"):
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module 'mendov' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
