"""The speed on one core, accuracy and false discoveries of `mendov motif enrich` and `compare`.

DATA holds motif/chip, motif/jaspar and cpg/hg19_chr20. The peer of `compare` is memelite's `tomtom`.
"""

import argparse
import collections
import csv
import io
import random
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from memelite import tomtom
from memelite.io import read_meme
from numpy.typing import NDArray
from timing import RELEASE, Command, best, build, first_record, records, seconds

FACTORS = ["CEBPA", "CTCF", "GABPA", "KLF1", "MYC", "OCT4", "REST", "SP1", "USF1"]
# Sequences and their controls, between which no motif is enriched.
Null = tuple[list[str], list[str] | None]


@dataclass
class Bench:
    executable: Path
    data: Path
    folder: Path

    @property
    def jaspar(self) -> Path:
        return self.data / "motif/jaspar/JASPAR2024_CORE_vertebrates.meme"

    def peaks(self, factor: str) -> Path:
        return self.data / f"motif/chip/{factor}.fa.gz"

    def letters(self, factor: str) -> list[str]:
        return [letters.upper() for letters in records(self.peaks(factor)).values()]

    def command(self, verb: str, *arguments: str | Path) -> Command:
        library: Command = [] if verb == "find" else ["-m", self.jaspar]
        return [self.executable, "motif", verb, *library, *arguments, "--quiet", "--threads", "1"]

    def table(self, verb: str, *arguments: str | Path) -> list[dict[str, str]]:
        done = subprocess.run(self.command(verb, *arguments), capture_output=True, text=True, check=True)
        return list(csv.DictReader(io.StringIO(done.stdout), delimiter="\t"))

    def fasta(self, name: str, sequences: list[str]) -> Path:
        (self.folder / name).write_text("".join(f">{n}\n{letters}\n" for n, letters in enumerate(sequences)))
        return self.folder / name


def by_letters(letters: str) -> str:
    return "".join(random.sample(letters, len(letters)))


def by_pairs(letters: str) -> str:
    """Every letter's successors are reordered, until a walk from the first letter uses them all."""
    successors = collections.defaultdict(list)
    for letter, following in zip(letters, letters[1:], strict=False):
        successors[letter].append(following)
    while True:
        left = {letter: random.sample(own, len(own)) for letter, own in successors.items()}
        walk = [letters[0]]
        while left.get(walk[-1]):
            walk.append(left[walk[-1]].pop())
        if len(walk) == len(letters):
            return "".join(walk)


def overlapping(regions: list[str]) -> list[str]:
    return [region[start : start + 200] for region in regions for start in (0, 15, 40)]


def correlation(found: NDArray[np.float64], expected: NDArray[np.float64]) -> float:
    """Over the expected matrix's columns, at the best offset and strand."""
    own, width = expected - 0.25, expected.shape[1]
    padded = np.pad(found - 0.25, ((0, 0), (width - 1, width - 1)))
    parts = [p[:, i : i + width] for p in (padded, padded[::-1, ::-1]) for i in range(p.shape[1] - width + 1)]
    return max(float((p * own).sum() / np.sqrt((p * p).sum() * (own * own).sum() + 1e-12)) for p in parts)


def time_compare(bench: Bench) -> None:
    """memelite is timed on the call alone, once it is compiled, and mendov on the whole command."""
    matrices = list(read_meme(str(bench.jaspar)).values())
    tomtom(matrices[:2], matrices, n_jobs=1)
    peer = seconds(lambda: tomtom(matrices, matrices, n_jobs=1), runs=5)
    ours = best(bench.command("compare", bench.jaspar))
    print("compare\tseconds\tmemelite_seconds\ttimes_as_fast\tmegabytes")
    print(f"JASPAR\t{ours.seconds:.3f}\t{peer:.3f}\t{peer / ours.seconds:.1f}\t{ours.megabytes:.0f}")


def time_enrich(bench: Bench) -> None:
    print("enrich\tscan_seconds\tshuffles_seconds\ttimes_scan\tcontrols_seconds\ttimes_scan\tmegabytes")
    for factor in ["CTCF", "OCT4", "USF1"]:
        letters = bench.letters(factor)
        peaks, controls = bench.fasta("p.fa", letters), bench.fasta("c.fa", list(map(by_letters, letters)))
        scan = best(bench.command("scan", peaks, controls), runs=3).seconds
        commands = bench.command("enrich", peaks), bench.command("enrich", peaks, "--control", controls)
        runs = [best(command, runs=3) for command in commands]
        figures = "\t".join(f"{run.seconds:.3f}\t{run.seconds / scan:.2f}" for run in runs)
        print(f"{factor}\t{scan:.3f}\t{figures}\t{runs[0].megabytes:.0f}", flush=True)


def accuracy(bench: Bench) -> None:
    """The rank of the factor's matrix, and the best correlation with it among the first three."""
    matrices = {title.split()[0]: matrix for title, matrix in read_meme(str(bench.jaspar)).items()}
    print("peaks\tenrich_rank\tcorrelation\tcompare_rank\tcorrelation")
    for factor in FACTORS:
        (title,) = read_meme(str(bench.data / f"motif/chip/{factor}.expected.meme"))
        expected, found, line = title.split()[0], bench.folder / "found.meme", factor
        bench.table("find", bench.peaks(factor), "-o", found)
        for rows in (
            bench.table("enrich", bench.peaks(factor)),
            bench.table("compare", found, "--q-value", "1"),
        ):
            ids = [row["motif"] for row in rows]
            closest = max(correlation(matrices[motif], matrices[expected]) for motif in ids[:3])
            line += f"\t{ids.index(expected) + 1}\t{closest:.2f}"
        print(line, flush=True)


def nulls(bench: Bench) -> dict[str, Callable[[list[str]], Null]]:
    """Each makes a null case of some real peaks."""
    chromosome = first_record(bench.data / "cpg/hg19_chr20/genome.fa.gz").replace(b"N", b"").decode()

    def piece(shortest: int, longest: int) -> str:
        start = random.randrange(len(chromosome) - longest)
        return chromosome[start : start + round(shortest * (longest / shortest) ** random.random())]

    def independent(count: int, mean_gc: float, shortest: int, longest: int) -> list[str]:
        shares = (min(max(random.gauss(mean_gc, 0.08), 0.1), 0.9) for _ in range(count))
        weights = ([1 - gc, gc, gc, 1 - gc] for gc in shares)
        return ["".join(random.choices("ACGT", w, k=random.randint(shortest, longest))) for w in weights]

    return {
        "shuffled by letters": lambda peaks: (list(map(by_letters, peaks)), None),
        "shuffled by pairs": lambda peaks: (list(map(by_pairs, peaks)), None),
        "uneven length and GC": lambda _: ([by_pairs(piece(30, 1000)) for _ in range(400)], None),
        "overlapping peaks": lambda _: (overlapping(independent(150, 0.45, 240, 240)), None),
        "half as controls": lambda peaks: (peaks[::2], peaks[1::2]),
        "longer genomic controls": lambda _: (
            [piece(80, 300) for _ in range(500)],
            [piece(100, 1000) for _ in range(500)],
        ),
        "shorter controls with less GC": lambda _: (
            independent(600, 0.55, 100, 400),
            independent(600, 0.42, 50, 250),
        ),
    }


def false_discoveries(bench: Bench, runs: int) -> None:
    """Real peaks do have central sites, so the last column is no null for "half as controls"."""
    print("null\truns\twith_q_below_0.05\twith_central_q_below_0.05")
    sets = [bench.letters(factor) for factor in FACTORS]
    for name, make in nulls(bench).items():
        found = collections.Counter[str]()
        for run in range(runs):
            peaks = sets[run % len(sets)]
            sequences, controls = make(random.sample(peaks, min(len(peaks), 100_000 // len(peaks[0]))))
            control: Command = [] if controls is None else ["--control", bench.fasta("c.fa", controls)]
            rows = bench.table("enrich", bench.fasta("p.fa", sequences), *control, "--seed", str(run))
            found.update(q for q in ("q", "central_q") if any(float(row[q]) < 0.05 for row in rows))
        print(f"{name}\t{runs}\t{found['q']}\t{found['central_q']}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mendov", type=Path, help="the executable; by default it is built")
    parser.add_argument("--only", choices=["compare", "enrich", "accuracy", "null"])
    parser.add_argument("--runs", type=int, default=18, help="of each null case")
    options = parser.parse_args()
    if options.mendov is None:
        build()
    random.seed(1)
    parts: dict[str, Callable[[Bench], None]] = {
        "compare": time_compare,
        "enrich": time_enrich,
        "accuracy": accuracy,
        "null": lambda bench: false_discoveries(bench, options.runs),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name in [options.only] if options.only else parts:
            parts[name](Bench(options.mendov or RELEASE / "mendov", options.data, Path(folder)))


if __name__ == "__main__":
    main()
