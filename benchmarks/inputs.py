"""Seeded inputs of any size for everything.py. No setting of mendov was chosen on them."""

import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import timing

AMINO = np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)
BASES = np.frombuffer(b"ACGT", np.uint8)


class Inputs:
    """Files in `folder`, made when first asked for. `scale` is 0 for tiny, 1 for usual, or more."""

    def __init__(self, folder: Path, scale: int) -> None:
        self.folder, self.scale, self.rng = folder, scale, np.random.default_rng(7)
        folder.mkdir()

    def size(self, tiny: int, usual: int) -> int:
        return usual * self.scale or tiny

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def fasta(self, name: str, records: Any) -> Path:
        parts = (b">s%d\n%s" % (n, timing.wrapped(letters.tobytes())) for n, letters in enumerate(records))
        (self.folder / name).write_bytes(b"".join(parts))
        return self.folder / name

    def made(self, name: str, *arguments: str | Path) -> Path:
        subprocess.run(timing.mendov(*arguments, "-o", self.folder / name), check=True)
        return self.folder / name

    def mutated(self, letters: Any, alphabet: Any, share: float) -> Any:
        changed = letters.copy()
        places = self.rng.integers(letters.size, size=int(share * letters.size))
        changed.flat[places] = self.rng.choice(alphabet, len(places))
        return changed

    def dna(self, length: int) -> Any:
        human = np.frombuffer(timing.first_record(timing.EXAMPLE), np.uint8)
        return self.mutated(np.resize(human, length), BASES, 0.05)

    def members(self, count: int) -> list[Any]:
        family = (timing.ROOT / "examples/fn3.fa").read_bytes().split()[1::2]
        chosen = (
            np.frombuffer(family[index], np.uint8) for index in self.rng.integers(len(family), size=count)
        )
        return [self.mutated(letters, AMINO, 0.2) for letters in chosen]

    @cached_property
    def genome(self) -> Path:
        return self.fasta("genome.fa", [self.dna(self.size(2000, 4_000_000))])

    @cached_property
    def reads(self) -> Path:
        return self.fasta("reads.fa", self.dna(50 * self.size(10, 100_000)).reshape(-1, 50))

    @cached_property
    def peaks(self) -> Path:
        peaks = self.rng.choice(BASES, (self.size(10, 2000), 200 if self.scale else 50))
        peaks[::2, 20:30] = self.mutated(
            np.tile(np.frombuffer(b"TGACTCAGCA", np.uint8), (len(peaks) // 2, 1)), BASES, 0.1
        )
        return self.fasta("peaks.fa", peaks)

    @cached_property
    def motifs(self) -> Path:
        def matrix(n: int) -> str:
            counts = (100 * self.rng.dirichlet(np.full(4, 0.3), 8 + n % 12)).round().astype(int).T
            return f">m{n} m{n}\n" + "".join(
                f"{a} [{' '.join(map(str, row))}]\n" for a, row in zip("ACGT", counts, strict=True)
            )

        return self.write("motifs.jaspar", "".join(map(matrix, range(300 if self.scale else 2))))

    @cached_property
    def family(self) -> Path:
        return self.fasta("family.fa", self.members(self.size(4, 500)))

    @cached_property
    def big_family(self) -> Path:
        return self.fasta("big_family.fa", self.members(self.size(4, 5000)))

    @cached_property
    def proteome(self) -> Path:
        domains = self.members(self.size(1, 200))
        proteins = [
            self.rng.choice(AMINO, length) for length in self.rng.integers(50, 750, self.size(3, 20_000))
        ]
        return self.fasta(
            "proteome.fa",
            [np.append(*pair) for pair in zip(proteins, domains, strict=False)] + proteins[len(domains) :],
        )

    @cached_property
    def query(self) -> Path:
        return self.fasta("query.fa", self.members(3))

    @cached_property
    def profile(self) -> Path:
        return self.made("fn3.hmm", "profile", "build", timing.ROOT / "examples/fn3.sto")

    def aligned(self, name: str, rows: int) -> Path:
        block = self.mutated(
            np.tile(self.rng.choice(AMINO, 200 if self.scale else 30), (rows, 1)), AMINO, 0.9
        )
        return self.fasta(name, self.mutated(block, np.frombuffer(b"-", np.uint8), 0.05))

    @cached_property
    def alignment(self) -> Path:
        return self.aligned("alignment.fa", self.size(5, 5000))

    @cached_property
    def rows(self) -> Path:
        """Its pairs of rows grow with the scale."""
        return self.aligned("rows.fa", int(300 * self.scale**0.5) or 3)

    @cached_property
    def model(self) -> Path:
        return self.made("model.toml", "hmm", "new", "--states", "4")

    @cached_property
    def letter_chain(self) -> Path:
        return self.made("letters.tsv", "chain", "fit", timing.EXAMPLE, "--order", "2")

    def walk(self, name: str, absorbing: bool) -> Path:
        """Steps of one or two, either way, round a ring."""
        states = self.size(10, 20_000)
        weights = self.rng.dirichlet(np.full(4, 50), states)
        rows = [
            f"s{at},s{(at + step) % states},{p}\n"
            for at in range(2 * absorbing, states)
            for step, p in zip((-2, -1, 1, 2), weights[at], strict=True)
        ]
        return self.write(name, "from,to,probability\n" + "s0,s0,1\ns1,s1,1\n" * absorbing + "".join(rows))

    @cached_property
    def ring(self) -> Path:
        return self.walk("ring.csv", False)

    @cached_property
    def trap(self) -> Path:
        return self.walk("trap.csv", True)

    def vcf(self, name: str, calls: Any, sites: int) -> Path:
        names = "\t".join(f"s{person}" for person in range(calls.shape[1]))
        rows = ["\t".join(row) for row in np.array(["0/0", "0/1", "1/1"])[calls]]
        body = "".join(f"1\t{n + 1}\trs{n}\tA\tC\t.\t.\t.\tGT\t{rows[n % len(rows)]}\n" for n in range(sites))
        return self.write(
            name,
            f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n{body}",
        )

    @cached_property
    def cohort(self) -> Path:
        calls = self.rng.binomial(2, self.rng.beta(0.3, 3, (1000, 1)), (1000, 1000 if self.scale else 20))
        return self.vcf("cohort.vcf", calls, self.size(10, 10_000))

    @cached_property
    def linked(self) -> Path:
        haplotypes = self.rng.integers(2, size=(30, 12 if self.scale else 3))
        calls = haplotypes[self.rng.integers(30, size=(self.size(20, 5000), 2))].sum(axis=1).T
        return self.vcf("linked.vcf", calls, len(calls))

    @cached_property
    def blood_groups(self) -> Path:
        counts = self.rng.multinomial(500, [0.4, 0.1, 0.05, 0.45], self.size(1, 2000))
        return self.write(
            "abo.csv",
            "population,A,B,AB,O\n"
            + "".join(f"p{n},{a},{b},{ab},{o}\n" for n, (a, b, ab, o) in enumerate(counts)),
        )

    @cached_property
    def draws(self) -> Path:
        parameters, path = self.size(2, 100), self.folder / "draws.csv"
        values = np.column_stack([np.repeat(range(1, 5), 1000), self.rng.normal(size=(4000, parameters))])
        np.savetxt(
            path,
            values,
            "%.6g",
            ",",
            header=",".join(["chain", *(f"x{n}" for n in range(parameters))]),
            comments="",
        )
        return path
