"""Times `mendov nhmmer`, `phmmer` and `jackhmmer` beside HMMER's, and compares their hits and E-values.

    python3 benchmarks/hmmer.py DATA [--mendov EXECUTABLE] [--only nhmmer phmmer jackhmmer chance]

DATA holds cpg/hg19_chr20/genome.fa.gz with alu.bed, profile/dna/MADE1.hmm and profile/uniprot20k.fa.gz.
Both programs run on one thread, and write their text report and their table.
"""

import argparse
import random
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from timing import RELEASE, Command, best, first_record, records, wrapped

SIGNIFICANT = 1e-3
QUERIES = 40
COMPLEMENTS = bytes.maketrans(b"ACGT", b"TGCA")


@dataclass
class Hit:
    """A protein's hit has no place, so all of them lie on base 0."""

    pair: tuple[str, ...]
    first: int
    last: int
    e_value: float

    def is_at(self, other: "Hit") -> bool:
        shared = min(self.last, other.last) - max(self.first, other.first) + 1
        return 2 * shared > min(self.last - self.first, other.last - other.first)


def hits_in(table: Path) -> list[Hit]:
    def hit(row: list[str]) -> Hit:
        if row[11] not in ("+", "-"):
            return Hit((row[0], row[2]), 0, 0, float(row[4]))
        first, last = sorted(map(int, row[6:8]))
        return Hit((row[0], row[2], row[11]), first, last, float(row[12]))

    return [hit(line.split()) for line in table.read_text().splitlines() if not line.startswith("#")]


def share_found(wanted: list[Hit], reported: list[Hit]) -> str:
    """How many of the significant hits are among those reported, by place and strand."""
    by_pair = defaultdict(list)
    for hit in reported:
        by_pair[hit.pair].append(hit)
    significant = [hit for hit in wanted if hit.e_value < SIGNIFICANT]
    found = sum(any(map(hit.is_at, by_pair[hit.pair])) for hit in significant)
    return f"{found}/{len(significant)}"


class Bench:
    def __init__(self, data: Path, executable: Path, folder: Path, counts_peers: bool) -> None:
        self.counts_peers = counts_peers
        self.data, self.executable, self.folder = data, executable, folder
        self.chromosome = first_record(data / "cpg/hg19_chr20/genome.fa.gz")
        self.proteins = {
            name: text.encode() for name, text in records(data / "profile/uniprot20k.fa.gz").items()
        }
        self.database = self.fasta("proteins", self.proteins)
        self.made1 = data / "profile/dna/MADE1.hmm"

    def fasta(self, name: str, named: dict[str, bytes]) -> Path:
        path = self.folder / f"{name}.fa"
        path.write_bytes(b"".join(f">{id_}\n".encode() + wrapped(text) for id_, text in named.items()))
        return path

    def queries(self, count: int, shortest: int = 50, longest: int = 1000) -> Path:
        fitting = [item for item in self.proteins.items() if shortest <= len(item[1]) <= longest]
        return self.fasta("queries", dict(random.Random(1).sample(fitting, count)))

    def alu_profile(self) -> Path:
        """From 100 whole copies beyond the stretch that is searched."""
        rows = map(str.split, (self.data / "cpg/hg19_chr20/alu.bed").read_text().splitlines())
        copies = [self.chromosome[int(row[1]) : int(row[2])] for row in rows if int(row[1]) > 35e6]
        either = (text for copy in copies for text in (copy, copy[::-1].translate(COMPLEMENTS)))
        whole = [text for text in either if 280 < len(text) < 320 and b"GCCTGTAATCCC" in text[:60]]
        family = self.fasta("Alu", {str(number): text for number, text in enumerate(whole[:100])})
        path = self.folder / "Alu.hmm"
        subprocess.run([self.executable, "profile", "train", family, "-o", path, "--quiet"], check=True)
        return path

    def compare(self, name: str, arguments: Command, peer_runs: int = 1, verb: Command | None = None) -> None:
        """Runs HMMER's command line in both programs, and `profile search` with the arguments `verb`."""
        table = self.folder / "hits.tbl"
        flags: Command = ["--cpu", "0", "--tblout", table]
        command: Command = [arguments[0], *flags, *arguments[1:]]
        peer, theirs = best(command, peer_runs), hits_in(table)
        runs = {arguments[0]: command}
        if verb:
            runs["profile search"] = ["profile", "search", *flags, *verb]
        for program, run in runs.items():
            own, ours = best([self.executable, *run], 2 * peer_runs + 1), hits_in(table)
            speed = f"{own.seconds:.3f} s\t{own.megabytes:.0f} MB\t{peer.seconds / own.seconds:.1f} x"
            found = f"theirs found {share_found(theirs, ours)}\tours in theirs {share_found(ours, theirs)}"
            print(f"{program} {name}\t{speed}\t{found}", flush=True)

    def nhmmer(self) -> None:
        for name, profile, bases in [
            ("MADE1, 63 Mb", self.made1, self.chromosome),
            ("Alu, 10 Mb", self.alu_profile(), self.chromosome[:10_000_000]),
        ]:
            genome = self.fasta("dna", {"chr20": bases})
            self.compare(name, ["nhmmer", profile, genome], verb=["-m", profile, genome])
        long = self.fasta("dna", {"long": 5 * self.chromosome})
        used = best([self.executable, "nhmmer", "--cpu", "0", self.made1, long], 1)
        print(
            f"nhmmer MADE1, one record of 315 Mb\t{used.seconds:.3f} s\t{used.megabytes:.0f} MB", flush=True
        )

    def phmmer(self) -> None:
        self.compare("30 queries", ["phmmer", self.queries(30), self.database])
        for length in (100, 150, 300, 600):
            one = self.queries(1, length, length + 10)
            self.compare(f"one of {length} residues", ["phmmer", one, self.database], 5)

    def jackhmmer(self) -> None:
        self.compare("15 queries, 3 rounds", ["jackhmmer", "-N", "3", self.queries(15), self.database])

    def count(self, command: Command, e_value: float) -> int:
        """The hits in shuffled sequences up to an E-value."""
        table = self.folder / "chance.tbl"
        flags: Command = ["--cpu", "0", "-E", str(e_value), "--tblout", table, "-o", "/dev/null"]
        subprocess.run([*command[:-2], *flags, *command[-2:]], check=True, capture_output=True)
        return sum(hit.pair[0].startswith("shuffled") for hit in hits_in(table))

    def by_chance(self, name: str, verb: Command, peer: Command, e_value: float = 1) -> None:
        ours = self.count([self.executable, "profile", "search", *verb], e_value)
        theirs = f"\t{peer[0]} {self.count(peer, e_value)}" if self.counts_peers else ""
        print(f"by chance, of {QUERIES}: {name}\tprofile search {ours}{theirs}", flush=True)

    def families(self, bases: bytes) -> Path:
        """Profiles of simulated families: 30 copies of 100 real bases, with a quarter of each drawn anew."""
        rng, alignments = random.Random(1), []
        for number in range(QUERIES):
            ancestor = bases[20_000_000 + 500_000 * number :][:100].decode()
            copies = (
                "".join(b if rng.random() > 0.25 else rng.choice("ACGT") for b in ancestor) for _ in range(30)
            )
            rows = "".join(f"copy{index} {letters}\n" for index, letters in enumerate(copies))
            alignments.append(f"# STOCKHOLM 1.0\n#=GF ID family{number}\n{rows}//\n")
        path = self.folder / "families.hmm"
        build: Command = [self.executable, "profile", "build", "-", "-o", path, "--quiet"]
        subprocess.run(build, input="".join(alignments), text=True, check=True)
        return path

    def chance(self) -> None:
        """Each query is expected to have one hit in the shuffled sequences."""
        rng, bases = np.random.default_rng(1), self.chromosome.replace(b"N", b"")

        def shuffled(text: bytes) -> bytes:
            return rng.permutation(np.frombuffer(text, np.uint8)).tobytes()

        queries = self.queries(QUERIES, longest=300)
        decoys = {f"shuffled_{name}": shuffled(text) for name, text in self.proteins.items()}
        proteins = self.fasta("shuffled", decoys)
        self.by_chance("single proteins", [proteins, "--query", queries], ["phmmer", queries, proteins])
        # Rounds need real relatives to learn from. Half of the chance hits up to E = 2 are then decoys.
        mixed = self.fasta("mixed", self.proteins | decoys)
        verb: Command = [mixed, "--iterations", "3", "--query", queries]
        self.by_chance("3 rounds", verb, ["jackhmmer", "-N", "3", queries, mixed], e_value=2)
        genome = self.fasta("dna", {"shuffled": shuffled(bases[:10_000_000])})
        # nhmmer takes sequences of one length for an alignment.
        starts = {n: 20_000_000 + 500_000 * n for n in range(QUERIES)}
        pieces = self.fasta("pieces", {str(n): bases[start : start + 200 + n] for n, start in starts.items()})
        self.by_chance("single DNA", [genome, "--query", pieces], ["nhmmer", pieces, genome])
        families = self.families(bases)
        self.by_chance("DNA profiles", [genome, "-m", families], ["nhmmer", families, genome])


def main() -> None:
    jobs = ["nhmmer", "phmmer", "jackhmmer", "chance"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mendov", type=Path, default=RELEASE / "mendov")
    parser.add_argument("--only", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--peers-by-chance", action="store_true", help="count HMMER's chance hits too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.data, options.mendov.resolve(), Path(folder), options.peers_by_chance)
        for job in options.only:
            getattr(bench, job)()


if __name__ == "__main__":
    main()
