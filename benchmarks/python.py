"""The Python package against hmmlearn, and against the Rust calls behind it, on one thread.

pip install . hmmlearn
python3 benchmarks/python.py [categorical] [short] [numbers] [arrays] [verbs] [import] [--peer scaling|log]
"""

import argparse
import copy
import logging
import math
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import mendov
import numpy as np
import timing
from mendov import chain, cpg, digest, hmm, mcmc, motif, pair, pop, profile

STATES = [2, 4, 8, 16, 32, 64]
METHODS = ["score", "decode", "predict_proba", "fit"]
RNG = np.random.default_rng(1)

#: A name, the Python call, and the same job as the command's arguments.
Job = tuple[str, Callable[[], object], list[Any]]


def best(call: Callable[[], object], seconds: float = 0.2, runs: int = 3) -> float:
    times: list[float] = []
    while len(times) < runs or sum(times) < seconds:
        times.append(timing.seconds(call))
    return min(times)


def methods(model: Any, matrices: list[Any], X: Any) -> list[Callable[[], object]]:
    def reset() -> Any:
        model.startprob_, model.transmat_, model.emissionprob_ = matrices
        return model

    return [partial(lambda name: getattr(reset(), name)(X), name) for name in METHODS]


def against_hmmlearn(peer: str, length_of: Callable[[int], int], iterations: int) -> None:
    """Sticky dense models over four letters, on an int64 column that they drew."""
    from hmmlearn.hmm import CategoricalHMM

    print("States", "Letters", *METHODS, sep="\t")
    ratios = []
    for states in STATES:
        moves = 0.9 * np.eye(states) + 0.1 * RNG.dirichlet(np.ones(states), states)
        matrices = [RNG.dirichlet(np.ones(states)), moves, RNG.dirichlet(np.full(4, 3), states)]
        settings: Any = {"n_iter": iterations, "tol": -math.inf, "init_params": "", "implementation": peer}
        ours, theirs = hmm.CategoricalHMM(states, **settings), CategoricalHMM(states, **settings)
        ours.startprob_, ours.transmat_, ours.emissionprob_ = matrices
        X = ours.sample(length_of(states), random_state=1)[0]
        pairs = zip(methods(theirs, matrices, X), methods(ours, matrices, X), strict=True)
        row = [best(slow, runs=1) / best(fast, 0.1) for slow, fast in pairs]
        print(states, len(X), *(f"{ratio:.1f}" for ratio in row), sep="\t", flush=True)
        ratios += row
    summarise(ratios)


def summarise(ratios: list[float]) -> None:
    print(
        f"times hmmlearn: geometric mean {statistics.geometric_mean(ratios):.1f}, worst {min(ratios):.1f}\n"
    )


def over_numbers(family: str, states: int, tracks: int) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The class, settings and parameters of a sticky dense model whose states overlap."""
    moves = 0.9 * np.eye(states) + 0.1 * RNG.dirichlet(np.ones(states), states)
    chain = {"startprob_": RNG.dirichlet(np.ones(states)), "transmat_": moves}
    if family == "poisson":
        return "PoissonHMM", {}, chain | {"lambdas_": RNG.gamma(2, 5, (states, tracks))}
    shape = (states, 2, tracks) if family == "mixture" else (states, tracks)
    normals = chain | {"means_": RNG.normal(0, 2, shape), "covars_": RNG.uniform(0.5, 2, shape)}
    if family == "mixture":
        return "GMMHMM", {"n_mix": 2}, normals | {"weights_": RNG.dirichlet([5, 5], states)}
    if family == "full":
        normals["covars_"] = normals["covars_"][..., None] * np.eye(tracks) + 0.3
    return "GaussianHMM", {"covariance_type": family}, normals


def number_ratios(family: str, states: int, tracks: int, peer: str, length: int) -> list[float]:
    """Stops unless both give the same results."""
    import hmmlearn.hmm

    name, settings, parameters = over_numbers(family, states, tracks)
    settings |= {"n_iter": 1, "init_params": "", "implementation": peer}
    ours, theirs = (getattr(module, name)(states, **settings) for module in (hmm, hmmlearn.hmm))
    for model in (ours, theirs):
        for attribute, values in parameters.items():
            setattr(model, attribute, values)
    X = np.resize(ours.sample(2000, random_state=1)[0], (length, tracks))
    theirs.score(X[:10])

    def one_pass(model: Any) -> Any:
        # hmmlearn's GMMHMM.fit runs k-means even when it is given the means. That is no part of a pass.
        model = copy.copy(model)
        if family == "mixture" and isinstance(model, hmmlearn.hmm.GMMHMM):
            model._init = lambda *_: None
        model.fit(X)
        return np.concatenate([np.ravel(getattr(model, attribute)) for attribute in parameters])

    calls: list[Callable[[Any], Any]] = [
        lambda model: model.score(X),
        lambda model: model.decode(X)[0],
        lambda model: model.predict_proba(X),
        one_pass,
    ]
    ratios = []
    for call in calls:
        np.testing.assert_allclose(call(ours), call(theirs), 1e-9, 1e-9)
        ratios.append(best(partial(call, theirs), 0, 1) / best(partial(call, ours), 0.02))
    return ratios


def numbers(peer: str, work: float) -> None:
    from threadpoolctl import threadpool_limits

    print("Family", "States", "Tracks", "Positions", *METHODS, sep="\t")
    ratios = []
    with threadpool_limits(1):
        for family, states, tracks in product(["diag", "full", "poisson", "mixture"], [2, 8, 32], [1, 3, 8]):
            length = int(work / 80 / (states * (tracks + 3)))
            row = number_ratios(family, states, tracks, peer, length)
            print(family, states, tracks, length, *(f"{ratio:.1f}" for ratio in row), sep="\t", flush=True)
            ratios += row
    summarise(ratios)


def report(name: str, python: float, rust: float) -> None:
    print(name, f"{python:.4f}", f"{rust:.4f}", f"{python / rust:.2f}", sep="\t", flush=True)


def example(name: str, *arguments: object) -> str:
    command = [str(timing.RELEASE / "examples" / name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def genome(folder: Path, copies: int) -> tuple[Path, str]:
    letters, path = timing.first_record(timing.EXAMPLE) * copies, folder / "genome.fa"
    path.write_bytes(b">1\n" + timing.wrapped(letters))
    return path, letters.decode()


def arrays(folder: Path) -> None:
    """Calls on values in memory, against the Rust library's."""
    print("Call\tPython\tRust library\tRatio")
    (path, text), model = genome(folder, 10), hmm.new(states=4)
    model.save(folder / "model.toml")
    codes = mendov.read(path)["1"]
    logs = np.log(model.emissions.T)[codes[: len(codes) // 10]]

    def infer() -> object:
        inference = hmm.Inference(model.start, model.transitions, logs)
        return inference.viterbi(), inference.posterior(), inference.expected_counts()

    ring = [((site, (site + 1) % 100), 1 - np.eye(3)) for site in range(100)]
    calls: dict[str, Callable[[], object]] = {
        "read": lambda: mendov.read(path),
        "log_likelihood of text": lambda: model.log_likelihood(text),
        "log_likelihood": lambda: model.log_likelihood(codes),
        "viterbi": lambda: model.viterbi(codes),
        "posterior": lambda: model.posterior(codes),
        "sample": lambda: model.sample(len(codes)),
        "Inference": infer,
        "gibbs": lambda: mcmc.gibbs([3] * 100, ring),
    }
    for line in example("time_calls", folder / "model.toml", path).splitlines():
        name, seconds = line.split("\t")
        report(name, best(calls[name]), float(seconds))

    matrix = RNG.dirichlet(np.ones(2000), 2000)
    chain.Chain(matrix).save(folder / "chain.tsv")
    rust = float(example("time_chain", "stationary", folder / "chain.tsv"))
    report("chain.stationary", best(lambda: chain.stationary(matrix)), rust)
    draws = RNG.normal(size=(4, 1000, 1000))
    draws.tofile(folder / "draws")
    report(
        "mcmc.diagnose",
        best(lambda: mcmc.diagnose(draws)),
        float(example("time_mcmc", folder / "draws", 4, 1000)),
    )


def cohort(folder: Path, sites: int, people: int) -> tuple[Path, Path]:
    """Mostly rare variants, as VCF and as PLINK files."""
    calls = RNG.binomial(2, RNG.beta(0.3, 6, (2000, 1)), (2000, people))
    rows = ["\t".join(row) for row in np.array(["0/0", "0/1", "1/1"])[calls]]
    with open(folder / "cohort.vcf", "w") as vcf:
        names = "\t".join(f"s{person}" for person in range(people))
        vcf.write(f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n")
        vcf.writelines(
            f"1\t{n + 1}\trs{n}\tA\tC\t.\t.\t.\tGT\t{rows[n % 2000]}\n" for n in range(sites // 10)
        )
    packed = (np.array([3, 2, 0])[calls].reshape(2000, -1, 4) << [0, 2, 4, 6]).sum(axis=2).astype(np.uint8)
    (folder / "cohort.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes() * (sites // 2000))
    (folder / "cohort.bim").write_text("".join(f"1\trs{n}\t0\t{n + 1}\tC\tA\n" for n in range(sites)))
    (folder / "cohort.fam").write_text("".join(f"s{n} s{n} 0 0 1 -9\n" for n in range(people)))
    return folder / "cohort.vcf", folder / "cohort.bed"


def jobs(folder: Path) -> Iterator[Job]:
    path, text = genome(folder, 20)
    codes, model, saved = mendov.read(path)["1"], hmm.new("cpg"), folder / "model.toml"
    model.save(saved)
    forms: dict[str, Any] = {"a path": path, "a str": text, "codes": codes}
    for form, given in forms.items():
        yield f"cpg.find, {form}", partial(cpg.find, given), ["cpg", "find", path]
    reads = [text[start : start + 100] for start in range(0, len(text), 100)]
    short = fasta(folder / "reads.fa", reads)
    yield "cpg.score, short reads", partial(cpg.score, short), ["cpg", "score", short]
    yield "hmm.score, short reads", partial(hmm.score, model, short), ["hmm", "score", "-m", saved, short]
    yield "hmm.score, a list of them", partial(hmm.score, model, reads), ["hmm", "score", "-m", saved, short]
    yield "hmm.decode", partial(hmm.decode, model, text), ["hmm", "decode", "-m", saved, path]
    part = ["--region", "1:1-2000000", "-m", saved, path]
    yield (
        "hmm.posterior",
        partial(hmm.posterior, model, path, region="1:1-2000000"),
        ["hmm", "posterior", *part],
    )
    steps = ["hmm", "train", "-m", saved, path, "--iterations", 2]
    yield "hmm.train", partial(hmm.train, model, text, iterations=2), steps
    yield "hmm.sample", partial(hmm.sample, model, 10**7), ["hmm", "sample", "-m", saved, "--length", 10**7]
    yield "chain.fit", partial(chain.fit, text, 5), ["chain", "fit", path, "--order", 5]
    yield "digest.cut", partial(digest.cut, text, "MspI"), ["digest", "cut", path, "-e", "MspI"]
    for file in cohort(folder, 200_000, 2504):
        yield f"pop.hwe, {file.suffix}", partial(pop.hwe, file), ["pop", "hwe", file]
    counts = RNG.multinomial(500, [0.49, 0.42, 0.09], 10_000)
    np.savetxt(tallies := folder / "counts.tsv", counts, "%d", "\t", header="AA\tAB\tBB", comments="")
    yield "pop.hwe, counts", partial(pop.hwe, counts=counts), ["pop", "hwe", tallies]
    draws = {"chain": np.repeat([1, 2, 3, 4], 5000), **{f"x{n}": RNG.normal(size=20_000) for n in range(50)}}
    log = folder / "draws.tsv"
    np.savetxt(log, np.transpose(list(draws.values())), "%.17g", "\t", header="\t".join(draws), comments="")
    yield "mcmc.diagnose, columns", partial(mcmc.diagnose, draws), ["mcmc", "diagnose", log]
    yield "pop.drift", partial(pop.drift, 6000, 1), ["pop", "drift", "--copies", 6000, "--start", 1]
    course = ["pop", "select", "--frequency", 0.3, "--generations", 200_000]
    yield "pop.select", partial(pop.select, frequency=0.3, generations=200_000), course
    spins = ["mcmc", "ising", "--size", 64, "--temperature", 3, "--sweeps", 5000]
    yield "mcmc.ising", partial(mcmc.ising, 64, 3, sweeps=5000), spins
    yield from family_jobs(folder, path, text)


def fasta(path: Path, sequences: list[str]) -> Path:
    path.write_text("".join(f">{number}\n{letters}\n" for number, letters in enumerate(sequences, 1)))
    return path


def family_jobs(folder: Path, path: Path, text: str) -> Iterator[Job]:
    motifs, known = motif.Motifs(), folder / "known.meme"
    motifs += [motif.Motif(RNG.dirichlet(np.full(4, 0.3), 12), f"m{number}") for number in range(20)]
    motifs.save(known)
    yield "motif.scan", partial(motif.scan, motifs, text), ["motif", "scan", "-m", known, path]
    peaks = [text[at : at + 50] + "TGACGTCA" + text[at + 50 : at + 100] for at in range(0, 200_000, 100)]
    yield "motif.find", partial(motif.find, peaks), ["motif", "find", fasta(folder / "peaks.fa", peaks)]

    letters = list("ACDEFGHIKLMNPQRSTVWY")
    ancestor = RNG.choice(letters, 200)
    family = [
        "".join(np.where(RNG.random(200) < 0.4, RNG.choice(letters, 200), ancestor)) for _ in range(300)
    ]
    proteins = family + ["".join(row) for row in RNG.choice(letters, (20_000, 300))]
    rows, database, model = (
        fasta(folder / "family.fa", family),
        fasta(folder / "all.fa", proteins),
        folder / "f.hmm",
    )
    profile.build(family).save(model)
    yield (
        "profile.search",
        partial(profile.search, model, proteins),
        ["profile", "search", "-m", model, database],
    )
    yield "profile.align", partial(profile.align, family), ["profile", "align", rows]
    yield "pair.score", partial(pair.score, family), ["pair", "score", rows]
    yield "pair.align", partial(pair.align, family), ["pair", "align", rows]


def verbs(folder: Path) -> None:
    """Tables in memory, against the command writing its file, less the time it takes to start."""
    print("Call\tPython\tRust pipeline\tRatio")
    start = timing.best(timing.mendov("pop", "cross", "Aa", "Aa")).seconds
    for name, call, arguments in jobs(folder):
        command = timing.mendov(*map(str, arguments), "-o", folder / "result.txt")
        report(name, best(call), timing.best(command, 3).seconds - start)


def importing() -> None:
    areas = "hmm cpg chain pop mcmc digest motif profile pair".split()
    for names in ["mendov", ", ".join(f"mendov.{name}" for name in areas)]:
        code = f"import numpy, time; t = time.perf_counter(); import {names}; print(time.perf_counter() - t)"
        seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))
        print(f"import {names}: {1000 * seconds:.1f} ms after numpy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default="categorical short numbers arrays verbs import".split())
    parser.add_argument(
        "--peer", choices=["scaling", "log"], default="scaling", help="hmmlearn's implementation"
    )
    parser.add_argument("--work", type=float, default=4e8, help="letters × (states² + 100) of the long input")
    parser.add_argument("--no-build", action="store_true", help="use the release build as it is")
    options = parser.parse_args()
    if not options.no_build:
        timing.build()
    mendov.set_threads(1)
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        parts: dict[str, Callable[[], None]] = {
            "categorical": lambda: against_hmmlearn(
                options.peer, lambda k: int(options.work / (k * k + 100)), 2
            ),
            "short": lambda: against_hmmlearn(options.peer, lambda _: 100, 10),
            "numbers": lambda: numbers(options.peer, options.work),
            "arrays": lambda: arrays(Path(folder)),
            "verbs": lambda: verbs(Path(folder)),
            "import": importing,
        }
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
