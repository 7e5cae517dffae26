"""Inheritance, selection and drift, which are part of `mendov.pop`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ._results import Table
from ._verb import keywords, run

if TYPE_CHECKING:
    from ._keywords import PopCross, PopDrift, PopSelect, Unpack


@keywords("pop cross")
def cross(mother: str | None = None, father: str | None = None, **options: Unpack[PopCross]) -> Table:
    """The offspring of two parents at unlinked loci, or from ``genotypes`` a population's mating table.

    A parent has two letters for each locus, and capitals are dominant.

    >>> mendov.pop.cross("AaBb", "AaBb").summary
    '9 genotypes, 4 phenotypes in the ratio 9:3:3:1'
    """
    return run("pop cross", Table, {"mother": mother, "father": father, **options})


@keywords("pop select")
def select(
    fitness: ArrayLike | None = None, frequency: ArrayLike | None = None, **options: Unpack[PopSelect]
) -> Table:
    """Selection in an infinite population: a row for each of 100 ``generations``, or its ``equilibria``.

    ``fitness`` is that of AA, AB and BB, or for more alleles AA, AB, BB, AC, BC, CC and so on.
    ``frequency`` is that of allele A at the start, or a list for all alleles.

    >>> mendov.pop.select([0.9, 1, 0.2], 0.5, generations=1)["frequency"].round(7)
    array([0.5      , 0.6129032])
    """
    return run("pop select", Table, {"fitness": fitness, "frequency": frequency, **options})


@keywords("pop drift")
def drift(copies: int, start: int | Mapping[int, float] | None = None, **options: Unpack[PopDrift]) -> Table:
    """Wright-Fisher drift among 2N gene ``copies``, solved exactly or from ``simulate`` runs.

    ``start`` is the allele's count, or a dict from count to probability. The result holds the chances and
    times of fixation and loss, or with ``generations`` or ``equilibrium`` the count's distribution.

    >>> round(mendov.pop.drift(100, 50).time_to_absorption, 8)
    136.60227838
    """
    return run("pop drift", Table, {"copies": copies, "start": start, **options})
