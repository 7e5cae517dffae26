"""Other programs' seconds for everything.py's jobs. But for chains, libraries get their input in memory."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timing
from inputs import Inputs
from timing import seconds


def program(*command: str | Path) -> float:
    if not shutil.which(command[0]):
        raise ImportError(command[0])
    return timing.once(list(command)).seconds


def records(path: Path) -> list[str]:
    return list(timing.records(path).values())


def hmmlearn(method: str, path: Path, **options: Any) -> float:
    from hmmlearn.hmm import CategoricalHMM

    texts, rng = records(path), np.random.default_rng(1)
    codes = np.searchsorted(
        np.frombuffer(b"ACGT", np.uint8), np.frombuffer("".join(texts).encode(), np.uint8)
    )
    model = CategoricalHMM(4, implementation="scaling", init_params="", tol=-np.inf, **options)
    model.startprob_, model.transmat_, model.emissionprob_ = (
        rng.dirichlet(np.full(4, 9), rows) for rows in (None, 4, 4)
    )
    return seconds(lambda: getattr(model, method)(codes[:, None], [len(text) for text in texts]))


def parasail(given: Inputs) -> float:
    import parasail

    profiles = [parasail.profile_create_sat(query, parasail.blosum62) for query in records(given.query)]
    targets = records(given.proteome)
    return seconds(
        lambda: [
            parasail.sw_striped_profile_sat(profile, target, 12, 1).score
            for profile in profiles
            for target in targets
        ]
    )


def moods(given: Inputs) -> float:
    from motif import moods

    scanner, text = moods(given.motifs), records(given.genome)[0]
    return seconds(lambda: scanner.scan(text))


def biopython(given: Inputs) -> float:
    from Bio import Restriction, Seq

    genome = Seq.Seq(records(given.genome)[0])  # type: ignore[no-untyped-call, unused-ignore]
    return seconds(lambda: vars(Restriction)["MspI"].search(genome))


def read_chain(path: Path) -> tuple[Any, Any]:
    """The states' names and I - P. A chain's peers go from file to file, since text is most of the work."""
    import pandas as pd
    from scipy import sparse

    edges = pd.read_csv(path)
    names = pd.Index(edges["from"].unique())
    places = [names.get_indexer(edges[end]) for end in ("from", "to")]
    return names, sparse.eye(len(names), format="csc") - sparse.csc_array((edges["probability"], places))


def write_table(given: Inputs, *columns: Any) -> None:
    import pandas as pd

    pd.DataFrame(dict(enumerate(columns))).to_csv(given.folder / "peer.tsv", sep="\t")


def scipy_absorption(given: Inputs) -> float:
    from scipy.sparse.linalg import splu

    def solve() -> None:
        names, system = read_chain(given.trap)
        factors = splu(system[2:, 2:])
        arrival, steps = factors.solve(-system[2:, :2].toarray()), factors.solve(np.ones(len(names) - 2))
        columns = [names[2:].repeat(2), np.resize(names[:2], arrival.size), arrival.ravel(), steps.repeat(2)]
        write_table(given, *columns, (factors.solve(arrival) / arrival).ravel())

    return seconds(solve)


def scipy_stationary(given: Inputs) -> float:
    from scipy.sparse.linalg import splu

    def solve() -> None:
        names, system = read_chain(given.ring)
        visits = np.append(1, splu(system[1:, 1:]).solve(-system[:1, 1:].toarray()[0], "T"))
        write_table(given, names, visits / visits.sum())

    return seconds(solve)


def arviz(given: Inputs) -> float:
    import arviz

    draws = arviz.convert_to_dataset(
        np.loadtxt(given.draws, delimiter=",", skiprows=1)[:, 1:].reshape(4, 1000, -1)
    )
    return seconds(lambda: (arviz.rhat(draws), arviz.ess(draws), arviz.ess(draws, method="tail")))


#: By the name of the job.
PEERS: dict[str, tuple[str, Callable[[Inputs], float]]] = {
    "cpg find": ("newcpgreport", lambda given: program("newcpgreport", given.genome, "-auto", "-stdout")),
    "hmm score": ("hmmlearn", lambda given: hmmlearn("score", given.genome)),
    "hmm score, short records": ("hmmlearn", lambda given: hmmlearn("score", given.reads)),
    "hmm decode": ("hmmlearn", lambda given: hmmlearn("decode", given.genome)),
    "hmm posterior, a track": ("hmmlearn", lambda given: hmmlearn("predict_proba", given.genome)),
    "hmm train": ("hmmlearn", lambda given: hmmlearn("fit", given.genome, n_iter=2)),
    "profile build": (
        "hmmbuild",
        lambda given: program("hmmbuild", "--cpu", "0", "/dev/null", given.alignment),
    ),
    "profile align": ("clustalo", lambda given: program("clustalo", "--threads", "1", "-i", given.family)),
    "profile align, to a profile": (
        "hmmalign",
        lambda given: program("hmmalign", given.profile, given.big_family),
    ),
    "profile search": (
        "hmmsearch",
        lambda given: program("hmmsearch", "--cpu", "0", "--noali", given.profile, given.proteome),
    ),
    "pair align": ("parasail", parasail),
    "motif scan": ("MOODS", moods),
    "chain stationary": ("pandas and SciPy", scipy_stationary),
    "chain absorb": ("pandas and SciPy", scipy_absorption),
    "pop hwe": (
        "plink2",
        lambda given: program(
            "plink2", "--threads", "1", "--vcf", given.cohort, "--hardy", "--out", given.folder / "p"
        ),
    ),
    "mcmc diagnose": ("ArviZ", arviz),
    "digest cut": ("Biopython", biopython),
}
