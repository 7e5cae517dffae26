"""Times `mendov profile` beside HMMER, Clustal Omega and MAFFT, which must be on the path.

    python3 benchmarks/profiles.py search --profiles A.hmm B.hmm --database proteins.fa.gz
    python3 benchmarks/profiles.py build --seeds A.sto B.sto
    python3 benchmarks/profiles.py align --seeds A.sto B.sto --database proteins.fa.gz
    python3 benchmarks/profiles.py learn --families FOLDER
    python3 benchmarks/profiles.py dna --lengths 1000 3000

FOLDER holds in/NAME.fa.gz and ref/NAME.fa, as balifam does; a reference's upper-case columns are scored.
"""

import argparse
import random
import subprocess
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

from dna_families import KINDS, Simulation, Sites
from timing import Command, best, mendov, once, records, unpacked


def fasta(path: Path, named: list[tuple[str, str]]) -> Path:
    path.write_text("".join(f">{name}\n{letters}\n" for name, letters in named))
    return path


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def compare(name: str, ours: Command, theirs: Command, runs: int) -> None:
    own, peer = best(ours, runs), best(theirs, runs)
    ratio = peer.seconds / own.seconds
    print(f"{name}\t{own.seconds:.4f} s\t{own.megabytes:.0f} MB\t{ratio:.1f} x {theirs[0]}", flush=True)


def search(options: argparse.Namespace, folder: Path) -> None:
    proteins, rng = list(records(options.database).items()), random.Random(1)
    real = fasta(folder / "real.fa", proteins)
    shuffled = fasta(
        folder / "shuffled.fa", [(name, "".join(rng.sample(text, len(text)))) for name, text in proteins]
    )
    joined = folder / "all.hmm"
    joined.write_text("".join(output_of(["hmmconvert", path]) for path in options.profiles))
    cases = [("all", joined, real), ("shuffled", joined, shuffled)]
    for name, profiles, database in cases + [(path.stem, path, real) for path in options.profiles]:
        ours = mendov("profile", "search", "-m", profiles, database)
        compare(name, ours, ["hmmsearch", "--cpu", "0", "--noali", profiles, database], options.runs)
    one, two = (
        best(mendov("profile", "search", "-m", joined, real, threads=n), options.runs) for n in (1, 2)
    )
    print(f"two threads\t{one.seconds / two.seconds:.2f} x one")


def build(options: argparse.Namespace, folder: Path) -> None:
    for seed in options.seeds:
        compare(
            seed.stem,
            mendov("profile", "build", seed),
            ["hmmbuild", "--cpu", "0", folder / "a.hmm", seed],
            options.runs,
        )


def align(options: argparse.Namespace, folder: Path) -> None:
    """Each family's members in the database, repeated to 1,000: the domains alone, then whole proteins."""
    proteins, profile = records(options.database), folder / "a.hmm"
    for seed in options.seeds:
        output_of(mendov("profile", "build", seed, "-o", profile))
        table = output_of(mendov("profile", "search", "-m", profile, options.database, "-E", "1e-5"))
        rows = [line.split("\t") for line in table.splitlines()[1:]]
        domains = [proteins[row[0]][int(row[10]) - 1 : int(row[11])] for row in rows]
        for kind, members in (
            [("domains", domains), ("proteins", [proteins[row[0]] for row in rows])] if rows else []
        ):
            family = fasta(folder / "a.fa", [(f"s{n}", members[n % len(members)]) for n in range(1000)])
            ours = mendov("profile", "align", "-m", profile, family, "--format", "stockholm")
            compare(f"{seed.stem} {kind}", ours, ["hmmalign", profile, family], options.runs)


def accuracy(reference: dict[str, str], found: dict[str, str]) -> tuple[float, float]:
    """The shares of the reference's pairs of residues, and of its columns, that were found."""
    places: dict[int, Counter[int]] = {}
    for name, row in reference.items():
        columns = (column for column, letter in enumerate(found[name]) if letter.isalpha())
        residues = ((column, letter) for column, letter in enumerate(row) if letter.isalpha())
        for (column, letter), place in zip(residues, columns, strict=True):
            if letter.isupper():
                places.setdefault(column, Counter())[place] += 1
    scored = [counts for counts in places.values() if counts.total() > 1]
    pairs = sum(n * (n - 1) for counts in scored for n in counts.values())
    every = sum(counts.total() * (counts.total() - 1) for counts in scored)
    return pairs / every, sum(len(counts) == 1 for counts in scored) / len(scored)


def learn(options: argparse.Namespace, folder: Path) -> None:
    family, aligned = folder / "in.fa", folder / "out.fa"
    aligners: dict[str, Command] = {
        "mendov": mendov("profile", "align", family, "-o", aligned),
        "clustalo": ["clustalo", "--threads", "1", "--force", "-i", family, "-o", aligned],
        "mafft": ["sh", "-c", 'mafft --quiet --anysymbol "$0" > "$1"', family, aligned],
    }
    for name in options.aligners:
        seconds, scores = 0.0, []
        for reference in sorted(options.families.glob("ref/*")):
            family.write_bytes(unpacked(options.families / "in" / f"{reference.name}.gz"))
            seconds += once(aligners[name]).seconds
            scores.append(accuracy(records(reference), records(aligned)))
        pairs, columns = (sum(values) / len(scores) for values in zip(*scores, strict=True))
        print(f"{name}\tSP {pairs:.3f}\tTC {columns:.3f}\t{seconds:.1f} s", flush=True)


def pairs_found(family: list[Sites], rows: list[str]) -> float:
    """The share of the pairs of bases with a common ancestor that are in one column."""
    true, found = Counter[int](), Counter[tuple[int, int]]()
    for sites, row in zip(family, rows, strict=True):
        columns = (column for column, letter in enumerate(row) if letter.isalpha())
        true.update(number for number, _ in sites)
        found.update(zip((number for number, _ in sites), columns, strict=True))
    return sum(n * (n - 1) for n in found.values()) / sum(n * (n - 1) for n in true.values())


def dna(options: argparse.Namespace, folder: Path) -> None:
    """A simulated family of each kind, for each length and distance from the root."""
    unaligned, aligned = folder / "in.fa", folder / "out.fa"
    aligners: dict[str, Command] = {
        "mendov": mendov("profile", "align", unaligned, "-o", aligned),
        "mafft": ["sh", "-c", 'mafft --quiet "$0" > "$1"', unaligned, aligned],
    }
    for length, height, (seed, kind) in product(options.lengths, (0.03, 0.1, 0.2), enumerate(KINDS)):
        family = Simulation(kind, seed).family(length, height)
        fasta(unaligned, [(f"s{n}", "".join(base for _, base in sites)) for n, sites in enumerate(family)])
        for name, command in aligners.items():
            seconds = once(command).seconds
            pairs = pairs_found(family, list(records(aligned).values()))
            print(f"{length}\t{height}\t{kind}\t{name}\tSP {pairs:.3f}\t{seconds:.2f} s", flush=True)


def main() -> None:
    jobs = {job.__name__: job for job in (search, build, align, learn, dna)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--profiles", type=Path, nargs="+")
    parser.add_argument("--seeds", type=Path, nargs="+")
    parser.add_argument("--database", type=Path)
    parser.add_argument("--families", type=Path)
    parser.add_argument("--aligners", nargs="+", default=["mendov", "clustalo", "mafft"])
    parser.add_argument("--lengths", type=int, nargs="+", default=[1000, 3000, 10000, 30000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        jobs[options.job](options, Path(folder))


if __name__ == "__main__":
    main()
