"""Time Markov chains and Wright-Fisher drift against their peers, on one thread.

Needs numpy, scipy, quantecon and deeptime.
"""

import argparse
import multiprocessing
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import quantecon
from deeptime.markov.tools.analysis import stationary_distribution
from numpy.typing import NDArray
from scipy import io, linalg, sparse, stats
from timing import EXAMPLE, RELEASE, best, build, mendov, once, seconds

RNG = np.random.default_rng(1)


def within(limit: float, job: Callable[[], object]) -> float:
    """A job that is stopped counts as the limit, which flatters the peer."""
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    elapsed = seconds(lambda: process.join(limit))
    process.kill()
    return limit if process.exitcode else elapsed


def library(job: str, path: Path) -> float:
    return float(subprocess.check_output([RELEASE / "examples/time_chain", job, path]))


def show(name: str, peer: float, **ours: float) -> None:
    figures = ", ".join(f"{way} {own:.3g} s ({peer / own:.1f}x)" for way, own in ours.items())
    print(f"{name}: peer {peer:.3g} s; {figures}", flush=True)


def stationary(name: str, matrix: object, peer: float, folder: Path) -> None:
    path = folder / "chain.mtx"
    io.mmwrite(path, matrix)
    command = best(mendov("chain", "stationary", path), 3).seconds
    show(name, peer, library=library("stationary", path), command=command)


def walk(targets: NDArray[np.int64]) -> sparse.csr_matrix:
    states, degree = targets.shape
    weights = RNG.dirichlet(np.full(degree, 3.0), states).ravel()
    return sparse.csr_matrix((weights, (np.arange(states).repeat(degree), targets.ravel())))


def chains(folder: Path) -> None:
    dense = RNG.dirichlet(np.ones(1000), 1000)
    stationary("dense 1,000, quantecon", dense, seconds(lambda: quantecon.gth_solve(dense), 3), folder)
    random = np.c_[(np.arange(100_000) + 1) % 100_000, RNG.integers(100_000, size=(100_000, 4))]
    x, y = np.divmod(np.arange(316**2), 316)
    moves = [(0, 1), (0, -1), (1, 0), (-1, 0)]
    grid = np.column_stack([(x + dx).clip(0, 315) * 316 + (y + dy).clip(0, 315) for dx, dy in moves])
    for name, matrix in [("random 100,000", walk(random)), ("grid 316 x 316", walk(grid))]:
        solve = partial(stationary_distribution, matrix, check_inputs=False)
        peer = min(within(5, partial(solve, mode=mode)) for mode in ["backward", "eigenvector"])
        stationary(f"{name}, deeptime's best mode", matrix, peer, folder)


def dense_drift(copies: int) -> None:
    counts = np.arange(1, copies)
    moves = stats.binom.pmf(counts[None], copies, counts[:, None] / copies)
    system = np.eye(copies - 1) - moves
    solve = seconds(lambda: linalg.solve(system, np.c_[(counts / copies) ** copies, np.ones(copies - 1)]))
    own = best(mendov("pop", "drift", "--copies", str(copies), "--start", "1")).seconds
    show(f"drift among {copies} copies, scipy's solve alone", solve, command=own)


def simulate(copies: int, runs: int) -> None:
    counts = np.full(runs, copies // 2)
    while counts.size:
        counts = RNG.binomial(copies, counts / copies)
        counts = counts[(counts > 0) & (counts < copies)]


def drift() -> None:
    dense_drift(6000)
    large = once(mendov("pop", "drift", "--copies", "100000", "--start", "1"))
    print(f"drift among 100,000 copies: {large.seconds:.1f} s, {large.megabytes:.0f} MB")
    for copies, runs in [(100, 100_000), (2000, 5000), (20_000, 500)]:
        flags = ["--copies", str(copies), "--frequency", "0.5", "--simulate", str(runs)]
        own = best(mendov("pop", "drift", *flags), 3).seconds
        show(f"{runs} runs of {copies} copies, numpy", seconds(partial(simulate, copies, runs)), command=own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genome", type=Path, nargs="?", default=EXAMPLE)
    genome = parser.parse_args().genome
    build()
    with tempfile.TemporaryDirectory() as folder:
        chains(Path(folder))
    drift()
    fit = best(mendov("chain", "fit", genome, "--order", "5")).seconds
    read = best([RELEASE / "examples/time_chain", "read", genome]).seconds
    print(f"order 5: {fit:.3g} s, {fit / read:.2f} times a process that only reads")


if __name__ == "__main__":
    main()
