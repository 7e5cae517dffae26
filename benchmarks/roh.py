"""Compare `mendov pop roh` with `bcftools roh` on runs planted in real haplotypes, and time both.

DATA is a folder with the 1000 Genomes subsets in popgen/1kg. Needs NumPy, bcftools and bgzip.
"""

import argparse
import itertools
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import RELEASE, Command, best, once

#: Each has -G30 --estimate-AF - too.
PEER_OPTIONS = {"bcftools": [], "bcftools_rec_rate": ["--rec-rate", "1e-8"]}
#: The sizes of the cohorts.
PEOPLE = [30, 200]
#: Each file, and one in how many of its sites to keep.
COHORTS = {
    "genome": ("shapeit4_unphased.bcf", 1),
    "thinned": ("shapeit4_unphased.bcf", 10),
    "array": ("EUR_test.vcf.gz", 1),
    "thin_array": ("EUR_test.vcf.gz", 5),
    "sparse": ("1KG_phase3_subset_chr21.vcf.gz", 1),
}
#: The shortest and longest runs, in kb.
LENGTHS = {
    "genome": [(80, 150), (100, 300), (300, 800), (800, 2000)],
    "thinned": [(100, 300), (300, 800), (800, 2000)],
    "array": [(100, 300), (200, 500), (500, 1500), (1500, 5000)],
    "thin_array": [(500, 1500), (1500, 5000)],
    "sparse": [(2000, 5000), (5000, 15000)],
}

Runs = list[tuple[int, int, int]]


@dataclass
class Haplotypes:
    positions: NDArray[np.int64]
    #: By site, person and copy.
    alleles: NDArray[np.uint8]

    def part(self, every: int, people: int) -> "Haplotypes":
        return Haplotypes(self.positions[::every], self.alleles[::every, :people])


def output(command: Command) -> str:
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def read(path: Path, people: int) -> Haplotypes:
    """The biallelic sites of the first chromosome. An unphased call gets its phase by chance."""
    text = output(["bcftools", "query", "-i", "N_ALT=1", "-f", "%CHROM\t%POS\t[%GT\t]\n", path])
    rows = [line.split("\t", 2) for line in text.splitlines()]
    rows = [row for row in rows if row[0] == rows[0][0]]
    cells = np.frombuffer("".join(row[2] for row in rows).encode(), np.uint8).reshape(len(rows), -1, 4)
    alleles = (cells[:, :people, ::2] == ord("1")).astype(np.uint8)
    is_turned = (cells[:, :people, 1] == ord("/")) & (
        np.random.default_rng(0).random(alleles.shape[:2]) < 0.5
    )
    alleles[is_turned] = alleles[is_turned][:, ::-1]
    return Haplotypes(np.array([int(row[1]) for row in rows]), alleles)


def plant(real: Haplotypes, kb: tuple[int, int], errors: float, seed: int) -> tuple[NDArray[np.uint8], Runs]:
    """Copies of ALT, with a run in every other person: one of their haplotypes twice."""
    rng, calls, runs = np.random.default_rng(seed), real.alleles.sum(axis=2, dtype=np.uint8), []
    for person in range(0, calls.shape[1], 2):
        length = 1000 * int(rng.integers(*kb))
        start = int(rng.integers(real.positions[0], real.positions[-1] - length))
        inside = slice(*np.searchsorted(real.positions, [start, start + length]))
        calls[inside, person] = 2 * real.alleles[inside, person, 0]
        runs.append((person, start, start + length))
    wrong = rng.random(calls.shape) < errors
    calls[wrong] = (calls[wrong] + rng.integers(1, 3, wrong.sum())) % 3
    return calls, runs


def write_vcf(path: Path, positions: NDArray[np.int64], calls: NDArray[np.uint8]) -> None:
    """The calls are repeated for as long as there are positions."""
    cells = np.frombuffer(b"\t0/0\t0/1\t1/1", np.uint32)[calls]
    names = "".join(f"\t{person}" for person in range(calls.shape[1]))
    with open(path, "wb") as file:
        file.write(b"##fileformat=VCFv4.2\n##contig=<ID=1>\n")
        file.write(b'##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n')
        file.write(f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT{names}\n".encode())
        for site, position in enumerate(positions):
            file.write(b"1\t%d\t.\tA\tC\t.\t.\t.\tGT%s\n" % (position, cells[site % len(cells)].tobytes()))


def f1(found: Runs, planted: Runs) -> float:
    """By base. Runs that the people really have count as false for both programs."""
    truth = {person: (start, end) for person, start, end in planted}
    overlaps = (
        min(end, truth[who][1]) - max(start, truth[who][0]) for who, start, end in found if who in truth
    )
    return (
        2 * sum(max(bases, 0) for bases in overlaps) / sum(end - start for _, start, end in found + planted)
    )


def ours(executable: Path, path: Path, *options: str) -> Command:
    return [executable, "pop", "roh", path, "--quiet", "--threads", "1", *options]


def peer(path: Path, *options: str) -> Command:
    return ["bcftools", "roh", "-G30", "--estimate-AF", "-", "-Or", *options, path]


def our_runs(command: Command) -> Runs:
    rows = (line.split("\t") for line in output(command).splitlines()[1:])
    return [(int(row[0]), int(row[2]), int(row[3])) for row in rows]


def peer_runs(command: Command) -> Runs:
    rows = (line.split("\t") for line in output(command).splitlines() if line.startswith("RG"))
    return [(int(row[1]), int(row[3]) - 1, int(row[4])) for row in rows]


def planted_files(data: Path, folder: Path, errors: float, seed: int) -> Iterator[tuple[str, Path, Runs]]:
    for name, (file, every) in COHORTS.items():
        whole = read(data / file, max(PEOPLE))
        for people, kb in itertools.product(PEOPLE, LENGTHS[name]):
            real = whole.part(every, people)
            calls, runs = plant(real, kb, errors, seed)
            path = folder / "planted.vcf"
            write_vcf(path, real.positions, calls)
            spacing = np.diff(real.positions).mean()
            yield f"{name}\t{spacing:.0f}\t{people}\t{kb[0]}-{kb[1]}", path, runs


def accuracy(executable: Path, data: Path, folder: Path, errors: float, seed: int) -> None:
    print("cohort\tbases_a_site\tpeople\trun_kb\tmendov", *PEER_OPTIONS, sep="\t")
    for name, path, runs in planted_files(data, folder, errors, seed):
        peers = [peer_runs(peer(path, *options)) for options in PEER_OPTIONS.values()]
        scores = (f"{f1(found, runs):.3f}" for found in [our_runs(ours(executable, path)), *peers])
        print(name, *scores, sep="\t", flush=True)


def repeated(positions: NDArray[np.int64], sites: int) -> NDArray[np.int64]:
    return np.cumsum(np.resize(np.diff(positions), sites))


def speed(executable: Path, data: Path, folder: Path) -> None:
    print("cohort\tformat\tpeople\tsites\tseconds\tbcftools\ttimes_bcftools")
    for name, (people, sites) in itertools.product(
        ["genome", "array"], [(20, 100_000), (200, 50_000), (1000, 25_000)]
    ):
        real = read(data / COHORTS[name][0], min(people, 200))
        seeds = range(max(people // 200, 1))
        calls = np.hstack([plant(real, LENGTHS[name][-1], 0.001, seed)[0] for seed in seeds])
        write_vcf(folder / "timed.vcf", repeated(real.positions, sites), calls)
        for ending, kind in [("vcf.gz", "-Oz1"), ("bcf", "-Ob1")]:
            path = folder / f"timed.{ending}"
            output(["bcftools", "view", kind, "-o", path, folder / "timed.vcf"])
            own, other = best(ours(executable, path), 3).seconds, once(peer(path)).seconds
            print(
                f"{name}\t{ending}\t{people}\t{sites}\t{own:.3f}\t{other:.2f}\t{other / own:.1f}", flush=True
            )


def memory(executable: Path, data: Path, folder: Path, people: int = 2504, sites: int = 1_000_000) -> None:
    """The worst case: every site is common, and all lie on one chromosome."""
    real = read(data / COHORTS["array"][0], people)
    calls = plant(real, LENGTHS["array"][-1], 0.001, 1)[0]
    calls = calls[np.abs(calls.mean(axis=1) - 1) < 0.9][:, np.arange(people) % calls.shape[1]]
    codes = np.array([3, 2, 0], np.uint8)[calls].reshape(len(calls), -1, 4)
    rows = (codes << np.array([0, 2, 4, 6], np.uint8)).sum(axis=2, dtype=np.uint8)
    with open(folder / "big.bed", "wb") as file:
        file.write(b"l\x1b\x01")
        file.writelines(rows[: sites - first].tobytes() for first in range(0, sites, len(rows)))
    (folder / "big.fam").write_text("".join(f"0 p{person} 0 0 0 -9\n" for person in range(people)))
    print("people\tsites\tbases_a_site\tgroups\tseconds\tmegabytes")
    for spacing, groups in [(250, 1), (5000, 1), (250, 26)]:
        table = folder / "groups.tsv"
        table.write_text(
            "id\tpop\n" + "".join(f"p{person}\tg{person % groups}\n" for person in range(people))
        )
        (folder / "big.bim").write_text(
            "".join(f"1 . 0 {spacing * (site + 1)} C A\n" for site in range(sites))
        )
        measured = once(ours(executable, folder / "big.bed", "--samples", str(table), "--by", "pop"))
        print(
            people,
            sites,
            spacing,
            groups,
            f"{measured.seconds:.1f}",
            f"{measured.megabytes:.0f}",
            sep="\t",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--mendov", type=Path, default=RELEASE / "mendov", help="the executable")
    parser.add_argument(
        "--errors", type=float, default=0.001, help="the share of wrong calls (default 0.001)"
    )
    parser.add_argument("--seed", type=int, default=1)
    parts = ["accuracy", "speed", "memory"]
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    options = parser.parse_args()
    data = options.data / "popgen/1kg"
    with tempfile.TemporaryDirectory() as name:
        if "accuracy" in options.only:
            accuracy(options.mendov, data, Path(name), options.errors, options.seed)
        if "speed" in options.only:
            speed(options.mendov, data, Path(name))
        if "memory" in options.only:
            memory(options.mendov, data, Path(name))


if __name__ == "__main__":
    main()
