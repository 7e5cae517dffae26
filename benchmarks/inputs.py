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

    def regions(self, count: int, length: int) -> list[tuple[int, int]]:
        """In order, and each within its own equal share of the chromosome."""
        share = self.chromosome // count
        starts = share * np.arange(count) + self.rng.integers(share - length, size=count)
        return [(start, start + length) for start in starts.tolist()]

    @property
    def chromosome(self) -> int:
        """The length of chr1, on which all regions and tracks lie."""
        return self.size(100_000, 20_000_000)

    @cached_property
    def sizes(self) -> Path:
        return self.write("chrom.sizes", f"chr1\t{self.chromosome}\n")

    @cached_property
    def islands(self) -> Path:
        regions = self.regions(self.size(5, 5000), 800)
        return self.write("islands.bed", "".join(f"chr1\t{start}\t{end}\n" for start, end in regions))

    @cached_property
    def genes(self) -> Path:
        regions = enumerate(self.regions(self.size(5, 5000), 3000))
        rows = (f"chr1\t{start}\t{end}\tg{n}\t0\t{'+-'[n % 2]}\n" for n, (start, end) in regions)
        return self.write("genes.bed", "".join(rows))

    def hidden(self, states: int, length: int, stay: int) -> Any:
        """A path of states, in runs of about `stay`."""
        runs = np.cumsum(self.rng.random(length) < 1 / stay)
        return self.rng.integers(states, size=runs[-1] + 1)[runs]

    @cached_property
    def methylome(self) -> Path:
        """Bismark's coverage file, with a tenth of the CpG in unmethylated runs."""
        count = self.chromosome // 100
        places = np.cumsum(self.rng.integers(2, 190, count))
        depths = 1 + self.rng.poisson(15, count)
        methylated = self.rng.binomial(depths, np.where(self.hidden(10, count, 30) == 0, 0.03, 0.8))
        sites = zip(places.tolist(), methylated.tolist(), depths.tolist(), strict=True)
        rows = (f"chr1\t{at}\t{at}\t{100 * m / n:.2f}\t{m}\t{n - m}\n" for at, m, n in sites)
        return self.write("methylome.cov", "".join(rows))

    @cached_property
    def signal(self) -> Path:
        values = self.rng.normal(2.0 * self.hidden(3, self.size(300, 200_000), 30))
        return self.write("signal.tsv", "level\n" + "".join(f"{value:.3f}\n" for value in values))

    @cached_property
    def signal_model(self) -> Path:
        return self.made("signal.toml", "hmm", "train", self.signal, "--states", "3", "--family", "gaussian")

    def segmentation(self, name: str) -> Path:
        path = self.hidden(6, self.chromosome // 200, 5)
        starts = np.flatnonzero(np.diff(path, prepend=-1))
        runs = zip(starts, [*starts[1:], len(path)], path[starts], strict=True)
        return self.write(name, "".join(f"chr1\t{200 * a}\t{200 * b}\tE{k + 1}\n" for a, b, k in runs))

    @cached_property
    def segments(self) -> Path:
        return self.segmentation("segments.bed")

    @cached_property
    def true_segments(self) -> Path:
        return self.segmentation("true_segments.bed")

    @cached_property
    def design(self) -> Path:
        """Reads of four marks, each piled up in a tenth of the bins."""
        bins = self.chromosome // 200
        for mark in range(4):
            depths = self.rng.poisson(np.where(self.hidden(10, bins, 10) == 0, 10, 0.3))
            starts = np.repeat(200 * np.arange(bins), depths) + self.rng.integers(100, size=depths.sum())
            self.write(f"m{mark}.bed", "".join(f"chr1\t{at}\t{at + 50}\t.\t0\t+\n" for at in starts.tolist()))
        return self.write("design.tsv", "".join(f"cell\tm{mark}\tm{mark}.bed\n" for mark in range(4)))

    @cached_property
    def marks(self) -> Path:
        """Calls of eight marks, from six states."""
        path = self.hidden(6, self.chromosome // 200, 20)
        calls = self.rng.binomial(1, self.rng.beta(0.3, 0.9, (6, 8))[path])
        header = "cell\tchr1\n" + "\t".join(f"m{mark}" for mark in range(8))
        np.savetxt(self.folder / "cell_chr1_binary.txt", calls, "%d", "\t", header=header, comments="")
        return self.folder / "cell_chr1_binary.txt"

    @cached_property
    def chromatin_model(self) -> Path:
        return self.made("learned", "chromatin", "learn", self.marks, "--states", "6") / "model.toml"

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

    @cached_property
    def dna_profile(self) -> Path:
        """Of the first 300 bases of the genome, which recur in each megabase."""
        copies = self.fasta("copies.fa", self.mutated(np.tile(self.dna(300), (20, 1)), BASES, 0.2))
        return self.made("copies.hmm", "profile", "build", copies)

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

    def vcf(self, name: str, calls: Any, sites: int, spacing: int = 1) -> Path:
        names = "\t".join(f"s{person}" for person in range(calls.shape[1]))
        rows = ["\t".join(row) for row in np.array(["0/0", "0/1", "1/1"])[calls]]
        body = "".join(
            f"1\t{n * spacing + 1}\trs{n}\tA\tC\t.\t.\t.\tGT\t{rows[n % len(rows)]}\n" for n in range(sites)
        )
        return self.write(
            name,
            f"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{names}\n{body}",
        )

    @cached_property
    def cohort(self) -> Path:
        calls = self.rng.binomial(2, self.rng.beta(0.3, 3, (1000, 1)), (1000, 1000 if self.scale else 20))
        return self.vcf("cohort.vcf", calls, self.size(10, 10_000))

    @cached_property
    def inbred(self) -> Path:
        """Sites 5 kb apart. Every tenth person is homozygous along 3 Mb in every 10."""
        frequencies = self.rng.uniform(0.1, 0.5, (2000, 1))
        calls = self.rng.binomial(2, frequencies, (2000, 1000 if self.scale else 30))
        calls[:600, ::10] = 2 * self.rng.binomial(1, frequencies[:600], calls[:600, ::10].shape)
        return self.vcf("inbred.vcf", calls, self.size(1000, 10_000), spacing=5000)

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
