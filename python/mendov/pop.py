"""Population genetics.

``genotypes`` is the path of a VCF, BCF, PLINK, Genepop, STRUCTURE or GenAlEx file or of a table, or
columns such as a DataFrame.

These choose people and sites: ``keep`` (a list of ids, or a file of them), ``samples`` (a table of
ids with sex, parents and groups), ``by`` (its column to group by), ``nonfounders``, ``par`` (a build
or a BED file), ``autosomes`` and ``region``. ``columns``, ``id_column`` and ``missing`` say what a
table means where its headings do not.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels
from ._call import Call, Layout, Wanted
from ._inputs import FilePath, Tabular
from ._results import Table

__all__ = ["cross", "drift", "freq", "haplotypes", "hwe", "select"]

_HWE = Layout("chrom id ref alt group test", "pos n missing hom_ref het hom_alt hap_ref hap_alt")


def _cohort(verb: str, genotypes: Tabular | None, samples: Tabular | None, **options: object) -> Call:
    call = Call(verb, samples=None if samples is None else _inputs.table("samples", samples), **options)
    return call if genotypes is None else call.inputs([_inputs.table("genotypes", genotypes)])


def _in_genotype_order(counts: Any) -> Any:
    """Labels such as AA, Aa and aa say which count is which."""
    if not _labels.is_pandas(counts) and not isinstance(counts, Mapping):
        return counts
    found = _labels.of(counts if isinstance(counts, Mapping) else counts.axes[-1])
    order = ["hom_ref", "het", "hom_alt"] if "het" in map(str.lower, found) else ["AA", "AB", "BB"]
    if all(len(label) == 2 for label in found):
        alleles = sorted(set("".join(found)))
        pairs = [(a, b) for end, b in enumerate(alleles, 1) for a in alleles[:end]]
        order = [a + b if a + b in found else b + a for a, b in pairs]
    if isinstance(counts, Mapping):
        return np.transpose(_labels.in_order("counts", counts, order))
    return _labels.arranged("counts", counts, *[None] * (counts.ndim - 1), order).to_numpy()


def hwe(
    genotypes: Tabular | None = None,
    *,
    counts: ArrayLike | Mapping[str, int] | None = None,
    males: ArrayLike | None = None,
    midp: bool = False,
    chi_square: bool = False,
    draws: int | None = None,
    keep: FilePath | Sequence[str] | None = None,
    samples: Tabular | None = None,
    by: str | None = None,
    nonfounders: bool = False,
    par: FilePath | None = None,
    autosomes: int | None = None,
    region: str | None = None,
    columns: Sequence[str] | None = None,
    id_column: str | None = None,
    missing: str | None = None,
    min_p: float | None = None,
    passing: Wanted = False,
    seed: int = 1,
    plot: Wanted = False,
    qq: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Tests Hardy-Weinberg proportions: a row for each site and group.

    ``counts`` is one locus (AA, AB, BB, then AC, BC, CC and so on) or an array of shape (n, 3);
    ``males`` adds the males of an X-linked locus. Where a site has several ALT alleles, ``alt_freq``
    is their sum and a further column ``alt_freq_each`` lists them. A p-value below 1e-308 is 0, and
    ``neg_log10_p`` keeps it. ``passing`` lists the sites that reach ``min_p`` (1e-6); a path that
    ends in ``.vcf`` or ``.vcf.gz`` gets their rows.

    >>> mendov.pop.hwe(counts=[[298, 489, 213], [8, 5, 87]])["p"]
    array([6.55663489e-01, 2.13070...e-08])
    """
    if (genotypes is None) == (counts is None):
        raise ValueError("give either genotypes or counts")
    ids, counts = _labels.ids(genotypes if counts is None else counts), _in_genotype_order(counts)
    if ids and _labels.is_pandas(genotypes, 2) and set(_labels.of(genotypes)) == {"AA", "AB", "BB"}:
        genotypes, counts = None, _in_genotype_order(genotypes)
    if counts is not None and (rows := _arrays.integers("counts", counts)).ndim == 2:
        if rows.shape[1] != 3 or (rows < 0).any():
            raise ValueError("counts for several loci must have shape (n, 3), and none may be negative")
        genotypes = ({"id": ids} if ids else {}) | dict(zip(["AA", "AB", "BB"], rows.T, strict=True))
        counts = None
    call = _cohort(
        "pop hwe", genotypes, samples, counts=counts, males=males, midp=midp, chi_square=chi_square
    )
    call.options(keep=keep, by=by, nonfounders=nonfounders, par=par, autosomes=autosomes, region=region)
    call.options(columns=columns, id_column=id_column, missing=missing)
    call.options(draws=draws, min_p=min_p, seed=seed).plot(plot).plot(qq, "qq")
    return call.extra("passing", passing, Layout("id", header="id")).table(_HWE, output)


def freq(
    phenotypes: Mapping[str, int] | Tabular,
    *,
    recessive: str | Sequence[str] | None = None,
    dominance: str | Sequence[str] | None = None,
    unobserved: str | None = None,
    columns: Sequence[str] | None = None,
    id_column: str | None = None,
    start: ArrayLike | None = None,
    iterations: int | None = None,
    plain: bool = False,
    prior: ArrayLike | None = None,
    level: float | None = None,
    seed: int = 1,
    fit: Wanted = False,
    trace: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Allele frequencies by gene counting, from a dict of counts or a table with a locus in each row.

    ``recessive`` names alleles that all others hide, and ``dominance`` series such as ``"A1>A2"``.
    A Dirichlet ``prior`` adds the posterior mean and an interval. ``plain`` takes textbook steps.

    >>> mendov.pop.freq({"A": 186, "B": 38, "AB": 13, "O": 284}, recessive="O")["frequency"].round(6)
    array([0.213591, 0.050145, 0.736264])
    """
    call = Call("pop freq", recessive=recessive, dominance=dominance, unobserved=unobserved, columns=columns)
    call.options(start=start, iterations=iterations, plain=plain, prior=prior, level=level, seed=seed)
    call.options(id_column=id_column)
    is_pairs = hasattr(phenotypes, "items") and not isinstance(phenotypes, str | bytes | os.PathLike)
    if is_pairs and all(np.ndim(count) == 0 for _, count in phenotypes.items()):  # type: ignore[union-attr]
        call.options(phenotypes=dict(phenotypes))  # type: ignore[arg-type]
    else:
        call.inputs([_inputs.table("phenotypes", phenotypes)])
    call.extra("fit", fit, Layout("locus group quantity", "df"))
    call.extra("trace", trace, Layout("locus group", "iteration"))
    return call.table(Layout("locus group allele"), output)


def haplotypes(
    genotypes: Tabular,
    *,
    loci: Sequence[str] | None = None,
    restarts: int | None = None,
    keep: FilePath | Sequence[str] | None = None,
    samples: Tabular | None = None,
    by: str | None = None,
    nonfounders: bool = False,
    par: FilePath | None = None,
    autosomes: int | None = None,
    region: str | None = None,
    columns: Sequence[str] | None = None,
    id_column: str | None = None,
    missing: str | None = None,
    seed: int = 1,
    ld: Wanted = False,
    fit: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Haplotype frequencies from unphased genotypes; a table has two columns for each locus.

    ``ld`` gives D, D' and r² for each pair of loci, and ``fit`` the log-likelihood.

    >>> people = {"A.1": list("aaba"), "A.2": list("abba"), "B.1": list("xxyx"), "B.2": list("xyyx")}
    >>> mendov.pop.haplotypes(people)
    haplotype  frequency  copies
          a-x      0.625       5
          b-y      0.375       3
    """
    call = _cohort("pop haplotypes", genotypes, samples, loci=loci, restarts=restarts, seed=seed)
    call.options(keep=keep, by=by, nonfounders=nonfounders, par=par, autosomes=autosomes, region=region)
    call.options(columns=columns, id_column=id_column, missing=missing)
    call.extra("ld", ld, Layout("group locus_a locus_b")).extra("fit", fit, Layout("group", "n haplotypes"))
    return call.table(Layout("group haplotype"), output)


def cross(
    mother: str | None = None,
    father: str | None = None,
    *,
    genotypes: ArrayLike | None = None,
    output: FilePath | None = None,
) -> Table:
    """The offspring of two parents at unlinked loci, or from ``genotypes`` a population's mating table.

    >>> mendov.pop.cross("AaBb", "AaBb").summary
    '9 genotypes, 4 phenotypes in the ratio 9:3:3:1'
    """
    parents = [parent for parent in (mother, father) if parent is not None]
    if len(parents) != (2 if genotypes is None else 0):
        raise ValueError("give either mother and father, or genotypes")
    call = Call("pop cross", genotypes=genotypes).inputs(parents)
    return call.table(Layout("genotype phenotype mother father"), output)


def select(
    fitness: ArrayLike | None = None,
    frequency: ArrayLike | None = None,
    *,
    genotypes: ArrayLike | None = None,
    generations: int | None = None,
    equilibria: bool = False,
    x_linked: bool = False,
    male_fitness: ArrayLike | None = None,
    male_frequency: ArrayLike | None = None,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Selection in an infinite population: a row for each of 100 ``generations``, or its ``equilibria``.

    ``fitness`` is that of AA, AB and BB, or for more alleles AA, AB, BB, AC, BC, CC and so on.

    >>> mendov.pop.select([0.9, 1, 0.2], 0.5, generations=1)["frequency"].round(7)
    array([0.5      , 0.6129032])
    """
    call = Call(
        "pop select", fitness=fitness, frequency=frequency, genotypes=genotypes, generations=generations
    )
    call.options(
        equilibria=equilibria, x_linked=x_linked, male_fitness=male_fitness, male_frequency=male_frequency
    )
    return call.plot(plot).table(Layout("stability", "generation"), output)


def drift(
    copies: int,
    start: int | Mapping[int, float] | None = None,
    *,
    frequency: float | None = None,
    selection: float | None = None,
    dominance: float | None = None,
    mutation: tuple[float, float] | None = None,
    generations: int | None = None,
    equilibrium: bool = False,
    simulate: int | None = None,
    seed: int = 1,
    plot: Wanted = False,
    output: FilePath | None = None,
) -> Table:
    """Wright-Fisher drift among 2N gene ``copies``, solved exactly or from ``simulate`` runs.

    ``start`` is a count, or a dict from count to probability. Fitnesses are 1 + s, 1 + hs and 1, and
    ``mutation`` is the rate away from the allele and that towards it. The result holds the chances
    and times of fixation and loss, or with ``generations`` or ``equilibrium`` the count's distribution.

    >>> round(mendov.pop.drift(100, 50)["time_to_absorption"], 8)
    136.60227838
    """
    call = Call("pop drift", copies=copies, start=start, frequency=frequency, selection=selection)
    call.options(dominance=dominance, mutation=mutation, generations=generations, equilibrium=equilibrium)
    return call.options(simulate=simulate, seed=seed).plot(plot).table(Layout("quantity", "count"), output)
