"""Time the chromatin verbs against ChromHMM on one core, with peak memory.

Needs ChromHMM's jar (Debian and Ubuntu: the package chromhmm), samtools and NumPy. DATA is the folder
that holds signals/chromatin, with ChromHMM's sample in binary/.

ChromHMM's fits take a quarter of an hour. Unless --full is given, a few of its iterations are timed from a
finished model, where they are quickest, and scaled to the number that its own fit takes. The ten epigenomes
then get only two passes after the search, which is enough to reach their peak memory.
"""

import argparse
import gzip
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import RELEASE, Command, Measured, once

#: For each number of states, the iterations of ChromHMM's fit to the sample, and its log-likelihood.
PEER_FITS = {10: (134, -742_604.1), 15: (200, -715_488.1), 25: (200, -694_888.0)}
#: The chromosomes of a made-up genome, in megabases. They are about the human ones.
MEGABASES = [249, 242, 198, 190, 182, 171, 159, 145, 138, 134, 135, 133, 114, 107, 102, 90, 83, 80, 59, 64]
MEGABASES += [47, 51, 156, 57]
QUIET_PEER = ["-noautoopen", "-noimage", "-noenrich"]


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.sample = options.data / "signals/chromatin/binary"

    def mendov(self, *arguments: str | Path) -> Measured:
        return once([self.options.mendov, "chromatin", *arguments, "--quiet", "--threads", "1"])

    def peer(self, *arguments: str | Path) -> Measured:
        java: Command = ["java", "-Djava.awt.headless=true", "-XX:+UseSerialGC", "-mx4000M", "-jar"]
        return once([*java, self.options.jar, *arguments])

    def learn(self) -> None:
        print("states\tseconds\tmb\tchromhmm_seconds\tchromhmm_mb\ttimes\tlog_likelihood_gain")
        for states, (iterations, reference) in PEER_FITS.items():
            ours, theirs = self.folder / "ours", self.folder / "theirs"
            own = self.mendov("learn", self.sample, "--states", str(states), "-o", ours)
            model, places = ours / f"model_{states}.txt", [self.sample, theirs, str(states), "hg18"]
            if self.options.full:
                peer = self.peer("LearnModel", *QUIET_PEER, *places)
                reference = log_likelihood(theirs / model.name)
            else:
                resumed: Command = ["LearnModel", *QUIET_PEER, "-nobrowser", "-nobed", "-init", "load"]
                resumed += ["-m", model, "-e", "0", "-t", "0", "-d", "-1", "-r"]
                few, peer = (self.peer(*resumed, count, *places) for count in ("2", "6"))
                peer.seconds += (peer.seconds - few.seconds) / 4 * (iterations - 6)
            print(f"{states}\t{compared(own, peer)}\t{log_likelihood(model) - reference:.0f}", flush=True)

    def binarize(self) -> None:
        """Three marks and their control. Each is a link to one file, so that only one must be made."""
        sizes, bed = self.folder / "sizes", self.folder / "reads.bed"
        sizes.write_text("".join(f"chr{n}\t{size}000000\n" for n, size in enumerate(MEGABASES, 1)))
        write_reads(bed, self.options.reads)
        print("format\treads\tseconds\tmb\tchromhmm_seconds\tchromhmm_mb\ttimes\tsame_files")
        for kind, command in [("bam", "BinarizeBam"), ("bed", "BinarizeBed")]:
            design, ours, theirs = (self.folder / name for name in ("design", f"our_{kind}", f"their_{kind}"))
            for name in ("a", "b", "c", "input"):
                (self.folder / f"{name}.{kind}").symlink_to(bed.with_suffix(f".{kind}"))
            design.write_text("".join(f"cell\t{mark}\t{mark}.{kind}\tinput.{kind}\n" for mark in "abc"))
            own = self.mendov("binarize", design, "--sizes", sizes, "-o", ours)
            peer = self.peer(command, sizes, self.folder, design, theirs)
            is_same = subprocess.run(["diff", "-rq", ours, theirs], check=False).returncode == 0
            print(f"{kind}\t{4 * self.options.reads}\t{compared(own, peer)}\t{is_same}", flush=True)

    def epigenomes(self) -> None:
        """The sample's two chromosomes, repeated up to ten genomes of 15.5 million bins."""
        folder = self.folder / "epigenomes"
        folder.mkdir()
        texts = [gzip.decompress(path.read_bytes()) for path in sorted(self.sample.iterdir())]
        bodies = [gzip.compress(text.partition(b"\n")[2], 6) for text in texts]
        for cell in range(10):
            for chrom in range(23):
                first_line = gzip.compress(f"E{cell}\tchr{chrom}\n".encode())
                (folder / f"E{cell}_chr{chrom}_binary.txt.gz").write_bytes(first_line + bodies[cell % 2])
        passes = [] if self.options.full else ["--iterations", "2"]
        own = self.mendov("learn", folder, "--states", "25", *passes, "-o", self.folder / "ten")
        print(
            "ten epigenomes at 25 states", *passes, f"{own.seconds:.0f} s, {own.megabytes:.0f} MB", sep="\t"
        )


def compared(own: Measured, peer: Measured) -> str:
    both = "\t".join(f"{run.seconds:.2f}\t{run.megabytes:.0f}" for run in (own, peer))
    return f"{both}\t{peer.seconds / own.seconds:.1f}"


def log_likelihood(model: Path) -> float:
    return float(model.read_text().split()[3])


def write_reads(bed: Path, count: int) -> None:
    """Sorted reads of 50 random bases, a fifth of them in peaks, as BED and beside it as BAM."""
    rng = np.random.default_rng(1)
    convert: Command = ["samtools", "view", "-b", "-o", bed.with_suffix(".bam")]
    with open(bed, "wb") as plain, subprocess.Popen(convert, stdin=subprocess.PIPE) as samtools:
        assert samtools.stdin
        samtools.stdin.writelines(b"@SQ\tSN:chr%d\tLN:%d000000\n" % own for own in enumerate(MEGABASES, 1))
        for number, size in enumerate(MEGABASES, 1):
            reads = count * size // sum(MEGABASES)
            starts = rng.integers(0, size * 10**6 - 2000, reads)
            starts[::5] = rng.choice(starts[: reads // 200 + 1], len(starts[::5])) + starts[::5] % 1000
            bases = np.frombuffer(b"ACGT", "S1")[rng.integers(0, 4, 50 * reads)].view("S50")
            qualities = np.frombuffer(b"FFFFFF:,", "S1")[rng.integers(0, 8, 50 * reads)].view("S50")
            rows = list(zip(np.sort(starts).tolist(), bases.tolist(), qualities.tolist(), strict=True))
            plain.writelines(
                b"chr%d\t%d\t%d\tr%d\t60\t%c\n" % (number, start, start + 50, index, b"+-"[start % 2])
                for index, (start, _, _) in enumerate(rows)
            )
            samtools.stdin.writelines(
                b"r%d\t%d\tchr%d\t%d\t60\t50M\t*\t0\t0\t%s\t%s\n"
                % (index, start % 2 * 16, number, start + 1, *read)
                for index, (start, *read) in enumerate(rows)
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["learn", "binarize", "epigenomes"]
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--mendov", type=Path, default=RELEASE / "mendov", help="default: the release build")
    parser.add_argument("--jar", type=Path, default="/usr/share/java/chromhmm.jar")
    parser.add_argument("--reads", type=int, default=3_000_000, help="in each file (default 3,000,000)")
    parser.add_argument("--full", action="store_true", help="run every fit to its end")
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    for part in options.only:
        with tempfile.TemporaryDirectory() as name:
            getattr(Bench(options, Path(name)), part)()


if __name__ == "__main__":
    main()
