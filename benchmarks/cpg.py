"""Time `mendov cpg find` against EMBOSS newcpgreport, on one and two threads, with peak memory.

Needs `newcpgreport` on the path (Debian and Ubuntu: the package emboss).
"""

import argparse
import gzip
import shutil
import tempfile
from pathlib import Path

from timing import EXAMPLE, Command, best, build, first_record, mendov, wrapped

PEER_BASES = 5_000_000


def peer_seconds_per_base(letters: bytes, folder: Path) -> float:
    part = letters.replace(b"N", b"")[:PEER_BASES]
    (folder / "part.fa").write_bytes(b">part\n" + wrapped(part))
    command: Command = ["newcpgreport", "-auto", "-sequence", folder / "part.fa", "-stdout"]
    return best(command, runs=2).seconds / len(part)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chromosome", nargs="?", type=Path, help="FASTA; default: the example, 60 times over")
    parser.add_argument("--copies", type=int, default=48, help="renamed copies in the genome (default 48)")
    options = parser.parse_args()
    if not shutil.which("newcpgreport"):
        parser.error("newcpgreport is not installed")
    build()
    letters = first_record(options.chromosome) if options.chromosome else first_record(EXAMPLE) * 60
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), wrapped(letters)
        peer = peer_seconds_per_base(letters, folder)
        (folder / "chromosome.fa").write_bytes(b">chromosome\n" + lines)
        (folder / "chromosome.fa.gz").write_bytes(gzip.compress(b">chromosome\n" + lines, 6))
        with open(folder / "genome.fa", "wb") as genome:
            genome.writelines(b">copy%d\n%s" % (copy, lines) for copy in range(options.copies))
        print(f"newcpgreport: {1e-6 / peer:.2f} Mb/s")
        print(
            "input\tmegabases\tseconds\ttimes_newcpgreport\ttwo_threads_gain\tmb_one_thread\tmb_two_threads"
        )
        for file, copies in [("chromosome.fa", 1), ("chromosome.fa.gz", 1), ("genome.fa", options.copies)]:
            one, two = (best(mendov("cpg", "find", folder / file, threads=threads)) for threads in (1, 2))
            bases = len(letters) * copies
            speed = f"{one.seconds:.3f}\t{peer * bases / one.seconds:.0f}\t{one.seconds / two.seconds:.2f}"
            print(f"{file}\t{bases / 1e6:.0f}\t{speed}\t{one.megabytes:.0f}\t{two.megabytes:.0f}")


if __name__ == "__main__":
    main()
