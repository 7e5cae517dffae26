"""Time `mendov mcmc` against ArviZ and numpy, and measure how often `mendov digest map` succeeds.

Needs numpy, scipy and, for the part `diagnose`, arviz. Everything runs on one thread.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import ellipk
from timing import RELEASE, best, build, mendov

Floats = NDArray[np.float64]

# ArviZ takes one parameter after another, so it is timed on this many and scaled.
PEER_PARAMETERS = 2000

LAMBDA = (
    [5509, 5626, 6527, 6766, 7233, 16841],
    [3526, 4878, 5643, 5804, 7421, 21230],
    [1120, 1868, 2564, 2752, 3240, 3526, 3758, 3775, 4669, 5509, 15721],
)


def table(*arguments: str) -> tuple[list[list[str]], float]:
    """The rows below the header, and the seconds that the command took."""
    started = time.perf_counter()
    done = subprocess.run(mendov(*arguments), capture_output=True, text=True, check=True)
    return [line.split("\t") for line in done.stdout.splitlines()[1:]], time.perf_counter() - started


def diagnose(parameters: int) -> None:
    import arviz
    import pandas

    rng = np.random.default_rng(1)
    # Autoregressive chains, from antithetic to slow.
    memory, draws = rng.uniform(-0.3, 0.95, parameters), rng.normal(size=(4, 1000, parameters))
    for t in range(1, 1000):
        draws[:, t] += memory * draws[:, t - 1]
    draws = draws.round(5)
    with tempfile.TemporaryDirectory() as name:
        files, raw = [Path(name, f"{chain}.csv") for chain in range(4)], Path(name, "draws")
        for file, chain in zip(files, draws, strict=True):
            header = ",".join(f"x.{i}" for i in range(parameters))
            np.savetxt(file, chain, fmt="%.5f", delimiter=",", header=header, comments="")
        draws.tofile(raw)
        library = float(subprocess.check_output([RELEASE / "examples/time_mcmc", raw, "4", str(parameters)]))
        command = best(mendov("mcmc", "diagnose", *files), runs=2)
        started = time.perf_counter()
        pandas.read_csv(files[0])
        reading = (time.perf_counter() - started) * len(files)
    data, started = arviz.convert_to_dataset(draws[:, :, :PEER_PARAMETERS]), time.perf_counter()
    arviz.rhat(data)
    arviz.ess(data, method="bulk")
    arviz.ess(data, method="tail")
    peer = (time.perf_counter() - started) * max(1, parameters / PEER_PARAMETERS)
    print(f"4 x 1000 x {parameters} draws\nfrom\tseconds\tarviz_seconds\ttimes_arviz\tmegabytes")
    print(f"memory\t{library:.2f}\t{peer:.1f}\t{peer / library:.1f}")
    ratio = (peer + reading) / command.seconds
    print(f"csv\t{command.seconds:.2f}\t{peer + reading:.1f}\t{ratio:.1f}\t{command.megabytes:.0f}")


def numpy_seconds_per_sweep(size: int, temperature: float, sweeps: int) -> float:
    """Checkerboard Metropolis on four sublattices of bytes, measuring after each sweep as mendov does."""
    rng, half = np.random.default_rng(1), (size // 2, size // 2)
    spins = [[np.ones(half, np.int8) for _ in range(2)] for _ in range(2)]
    chances = np.exp(-2 * np.arange(-4, 5) / temperature).astype(np.float32)
    started, measured = time.perf_counter(), []
    for _ in range(sweeps):
        bonds = 0
        for i, j in [(0, 0), (1, 1), (0, 1), (1, 0)]:
            own, above, beside = spins[i][j], spins[1 - i][j], spins[i][1 - j]
            around = above + np.roll(above, 1 - 2 * i, 0) + beside + np.roll(beside, 1 - 2 * j, 1)
            flips = rng.random(half, np.float32) < chances.take(own * around + 4)
            own *= 1 - 2 * flips.view(np.int8)
            bonds += int((own * around).sum()) if i != j else 0
        measured.append((bonds, sum(int(part.sum()) for row in spins for part in row)))
    return (time.perf_counter() - started) / sweeps


def onsager_energy(temperature: float) -> float:
    x = 2 / temperature
    elliptic = ellipk((2 * np.sinh(x) / np.cosh(x) ** 2) ** 2)
    return float(-(1 + 2 / np.pi * (2 * np.tanh(x) ** 2 - 1) * elliptic) / np.tanh(x))


def ising() -> None:
    print("size\ttemperature\tns_per_site\tnumpy_ns_per_site\ttimes_numpy\terrors_from_onsager")
    for size, temperature in [(32, 1.5), (64, 2.0), (128, 3.0), (256, 2.0), (512, 3.5), (1024, 1.8)]:
        sweeps = max(2**28 // size**2, 1000)
        settings = f"--size {size} --temperature {temperature} --sweeps {sweeps} --burn-in 200"
        rows, seconds = table("mcmc", "ising", *settings.split())
        found = {name: float(value) for name, value in rows}
        own = seconds / (4 * (sweeps + 200)) / size**2 * 1e9
        runs = [numpy_seconds_per_sweep(size, temperature, sweeps // 100) for _ in range(3)]
        peer = min(runs) / size**2 * 1e9
        errors = (found["energy_per_site"] - onsager_energy(temperature)) / found["energy_per_site_se"]
        print(f"{size}\t{temperature}\t{own:.2f}\t{peer:.1f}\t{peer / own:.0f}\t{errors:+.1f}")


def random_digest(rng: np.random.Generator, fragments: int, length: int) -> list[Floats]:
    """A, B and A+B, each in its true order."""
    a, b = (rng.choice(length - 1, fragments - 1, replace=False) + 1 for _ in range(2))
    return [np.diff(np.unique([0, *cuts, length])).astype(float) for cuts in (a, b, [*a, *b])]


def energy(a: Floats, b: Floats, both: Floats) -> float:
    cuts = [np.cumsum(order)[:-1] * both.sum() / order.sum() for order in (a, b)]
    pieces = np.sort(np.diff(np.unique(np.concatenate([[0, both.sum()], *cuts]))))[::-1]
    pieces, measured = np.pad(pieces, (0, len(both))), np.sort(both)[::-1]
    return float(((pieces[: len(both)] - measured) ** 2 / measured).sum() + pieces[len(both) :].sum())


def solve(lengths: list[Floats], *flags: str) -> tuple[float, float]:
    """The energy of the first map, worked out here, and the seconds taken."""
    names = ["--a", "--b", "--ab"]
    lists = [f"{name}={','.join(map(str, np.sort(x)))}" for name, x in zip(names, lengths, strict=True)]
    rows, seconds = table("digest", "map", *lists, *flags)
    a, b = (np.array(order.split(","), float) for order in rows[0][:2])
    return energy(a, b, lengths[2]), seconds


def digest(count: int) -> None:
    def report(name: str, results: list[tuple[bool, float]]) -> None:
        seconds = [result[1] for result in results]
        print(f"{name}\t{sum(r[0] for r in results)}/{len(results)}\t{np.median(seconds):.3f}")

    print("problems\tsolved\tmedian_seconds")
    rng, phage = np.random.default_rng(1), [np.array(lengths, float) for lengths in LAMBDA]
    runs = [solve(phage, "--method", "anneal", "--seed", str(seed)) for seed in range(100)]
    report("lambda, annealing alone", [(cost < 1e-9, seconds) for cost, seconds in runs])
    for length in [50_000, 5000, 300, 1000]:
        runs = [solve(random_digest(rng, 15, length), "--max-steps=5000000") for _ in range(count)]
        report(f"15 fragments, {length} bp, in 1 s", [(cost < 1e-9 and s < 1, s) for cost, s in runs])
    results = []
    for _ in range(count):
        lengths = [(x * rng.uniform(0.98, 1.02, len(x))).round(1) for x in random_digest(rng, 8, 50_000)]
        cost, seconds = solve(lengths, "--error", "0.02")
        results.append((cost <= energy(*lengths) * (1 + 1e-9), seconds))
    report("8 fragments, 2% error", results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["diagnose", "ising", "digest"], help="run one part")
    parser.add_argument("--parameters", type=int, default=10_000, help="in each draw (default 10000)")
    parser.add_argument("--problems", type=int, default=100, help="digests of each kind (default 100)")
    options = parser.parse_args()
    build()
    if options.only in (None, "diagnose"):
        diagnose(options.parameters)
    if options.only in (None, "ising"):
        ising()
    if options.only in (None, "digest"):
        digest(options.problems)


if __name__ == "__main__":
    main()
