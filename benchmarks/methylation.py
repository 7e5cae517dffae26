"""Time `mendov cpg unmethylated` against `gzip -1` on the same plain file, with peak memory."""

import argparse
import tempfile
from pathlib import Path

from timing import best, build, mendov, unpacked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=Path, help="counts of one chromosome, in any format")
    parser.add_argument("--sites", type=int, default=28_000_000, help="rows of the genome made from them")
    options = parser.parse_args()
    build()
    text = unpacked(options.counts)
    name, rows = text.split(maxsplit=1)[0], text.count(b"\n")
    print("sites\tseconds\ttimes_gzip\tmb")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "counts.txt"
        for copies in (1, max(options.sites // rows, 1)):
            with open(path, "wb") as genome:
                genome.writelines(text.replace(name, b"chr%d" % copy) for copy in range(copies))
            runs = 9 if copies == 1 else 1
            own, peer = best(mendov("cpg", "unmethylated", path), runs), best(["gzip", "-1c", path], runs)
            print(
                f"{rows * copies}\t{own.seconds:.3f}\t{peer.seconds / own.seconds:.2f}\t{own.megabytes:.0f}"
            )


if __name__ == "__main__":
    main()
