"""Population genetics.

``genotypes`` is the path of a VCF, BCF, PLINK, Genepop, STRUCTURE or GenAlEx file or of a table, or
columns such as a DataFrame. It may also be a list of files with the same samples, such as one for each
chromosome.

``keep`` is a list of ids, or a file of them. ``samples`` and ``par`` may be columns too: ids with any
of sex, parents and groups; and ``chrom``, ``start`` and ``end``, as in BED.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _inputs, _labels
from ._evolution import cross, drift, select
from ._inputs import Tabular
from ._results import Table
from ._verb import keywords, run

if TYPE_CHECKING:
    from ._keywords import PopFreq, PopHaplotypes, PopHwe, PopRoh, Unpack

__all__ = ["cross", "drift", "freq", "haplotypes", "hwe", "roh", "select"]


def _ids(keep: Any) -> Any:
    if _inputs.has_columns(keep) or isinstance(keep, bytes):
        return _inputs.plain("keep", keep, "input")
    is_list = isinstance(keep, Iterable) and not _inputs.is_document(keep)
    return [_inputs.name_of(name) for name in keep] if is_list else keep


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


def _tested(genotypes: Any, counts: Any) -> dict[str, object]:
    """The counts of several loci become a table."""
    if (genotypes is None) == (counts is None):
        raise ValueError("give either genotypes or counts")
    if (
        _labels.is_pandas(genotypes, 2)
        and set(_labels.of(genotypes)) == {"AA", "AB", "BB"}
        and _labels.ids(genotypes)
    ):
        counts = genotypes
    if counts is None:
        return {"genotypes": genotypes}
    ids, rows = _labels.ids(counts), _arrays.integers("counts", _in_genotype_order(counts))
    if rows.ndim != 2:
        return {"counts": rows}
    if rows.shape[1] != 3 or (rows < 0).any():
        raise ValueError("counts for several loci must have shape (n, 3), and none may be negative")
    return {"genotypes": ({"id": ids} if ids else {}) | dict(zip(["AA", "AB", "BB"], rows.T, strict=True))}


@keywords("pop hwe")
def hwe(
    genotypes: Tabular | Iterable[Tabular] | None = None,
    *,
    counts: ArrayLike | Mapping[str, int] | None = None,
    keep: Tabular | Iterable[str] | None = None,
    **options: Unpack[PopHwe],
) -> Table:
    """Tests Hardy-Weinberg proportions: a row for each site and group.

    ``counts`` is one locus (AA, AB, BB, then AC, BC, CC and so on) or an array of shape (n, 3);
    ``males`` adds the males of an X-linked locus. Where a site has several ALT alleles, ``alt_freq``
    is their sum and a further column ``alt_freq_each`` lists them. A p-value below 1e-308 is 0, and
    ``neg_log10_p`` keeps it. ``passing=True`` gives the ids of the sites that reach ``min_p``.

    >>> mendov.pop.hwe(counts=[[298, 489, 213], [8, 5, 87]])["p"]
    array([6.55663489e-01, 2.13070...e-08])
    """
    table = run("pop hwe", Table, {**_tested(genotypes, counts), "keep": _ids(keep), **options})
    is_biallelic = ~table.get("alt_freq_each", np.empty(0)).astype(bool)
    if is_biallelic.all():
        table.pop("alt_freq_each", None)
    else:
        table.alt_freq_each[is_biallelic] = np.fromiter(zip(table.alt_freq[is_biallelic].tolist()), object)
    return table


@keywords("pop freq")
def freq(phenotypes: Mapping[str, int] | Tabular, **options: Unpack[PopFreq]) -> Table:
    """Allele frequencies by gene counting, from a dict of counts or a table with a locus in each row.

    >>> mendov.pop.freq({"A": 186, "B": 38, "AB": 13, "O": 284}, recessive="O")["frequency"].round(6)
    array([0.213591, 0.050145, 0.736264])
    """
    items = getattr(phenotypes, "items", None)
    if items and all(np.ndim(count) == 0 for _, count in items()):
        return run("pop freq", Table, {"phenotypes": dict(items()), **options})
    return run("pop freq", Table, {"table": _inputs.plain("phenotypes", phenotypes, "input"), **options})


@keywords("pop haplotypes")
def haplotypes(
    genotypes: Tabular | Iterable[Tabular],
    *,
    keep: Tabular | Iterable[str] | None = None,
    **options: Unpack[PopHaplotypes],
) -> Table:
    """Haplotype frequencies from unphased genotypes; a table has two columns for each locus.

    >>> people = {"A.1": list("aaba"), "A.2": list("abba"), "B.1": list("xxyx"), "B.2": list("xyyx")}
    >>> mendov.pop.haplotypes(people)
    haplotype  frequency  copies
          a-x      0.625       5
          b-y      0.375       3
    """
    return run("pop haplotypes", Table, {"genotypes": genotypes, "keep": _ids(keep), **options})


@keywords("pop roh")
def roh(
    genotypes: Tabular | Iterable[Tabular],
    *,
    keep: Tabular | Iterable[str] | None = None,
    **options: Unpack[PopRoh],
) -> Table:
    """Runs of homozygosity: a row for each run of each person, in bases counted from 0.

    ``inbreeding=True`` gives each person's share of the autosomes that lies in runs. ``map`` may be
    columns too: ``chrom``, ``position`` and ``cM``.

    >>> header = "##fileformat=VCFv4.2\\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT Ann\\n"
    >>> calls = ["0/1"] * 100 + ["1/1"] * 100
    >>> rows = [f"1 {20_000 * n} . A C . . AF=0.3 GT {call}\\n" for n, call in enumerate(calls, 1)]
    >>> vcf = "".join([header, *rows]).replace(" ", "\\t")
    >>> runs = mendov.pop.roh(vcf, frequency_field="AF", inbreeding=True)
    >>> runs["sites"], runs.extras["inbreeding"]["f_roh"].round(2)
    (array([100]), array([0.5]))
    """
    return run("pop roh", Table, {"genotypes": genotypes, "keep": _ids(keep), **options})
