"""Time `mendov motif find` against `gzip -6`, and `mendov motif scan` against MOODS, on one core.

Without arguments it cuts peaks from the example, plants a word in them, and scans for random matrices.
"""

import argparse
import gzip
import tempfile
import time
from pathlib import Path

import MOODS.scan
import MOODS.tools
import numpy as np
from Bio import motifs
from timing import EXAMPLE, best, build, first_record, mendov, wrapped

FLAT = [0.25] * 4


def plain(path: Path) -> bytes:
    data = path.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def planted_peaks(letters: bytes, count: int, length: int) -> bytes:
    rng, word, records = np.random.default_rng(1), b"GATTCCAGTCAG", []
    for number, start in enumerate(rng.integers(0, len(letters) - length, count)):
        peak = bytearray(letters[start : start + length])
        if number % 3 == 0:
            at = rng.integers(0, length - len(word))
            peak[at : at + len(word)] = word
        records.append(b">peak%d\n%s\n" % (number, peak))
    return b"".join(records)


def random_matrices() -> str:
    rng, lines = np.random.default_rng(1), []
    for number, width in enumerate(6 + rng.poisson(4, 879)):
        rows = rng.multinomial(1000, rng.dirichlet([0.2] * 4, width)).T
        lines += [f">m{number} m", *(f"{a} [ {' '.join(map(str, rows[i]))} ]" for i, a in enumerate("ACGT"))]
    return "\n".join(lines) + "\n"


def moods(matrices: Path) -> MOODS.scan.Scanner:
    with open(matrices) as file:
        known = motifs.parse(file, "jaspar")  # type: ignore[no-untyped-call, unused-ignore]
    scores = [MOODS.tools.log_odds([list(motif.counts[a]) for a in "ACGT"], FLAT, 0.1) for motif in known]
    thresholds = [MOODS.tools.threshold_from_p(matrix, FLAT, 1e-4) for matrix in scores]
    scanner = MOODS.scan.Scanner(7)
    scanner.set_motifs(scores + [MOODS.tools.reverse_complement(m) for m in scores], FLAT, 2 * thresholds)
    return scanner


def time_find(files: list[Path]) -> None:
    print("find\tkilobytes\tseconds\ttimes_gzip\tmegabytes")
    for path in files:
        ours, peer = best(mendov("motif", "find", path), runs=2), best(["gzip", "-6", "-c", path], runs=2)
        figures = f"{ours.seconds:.3f}\t{ours.seconds / peer.seconds:.1f}\t{ours.megabytes:.0f}"
        print(f"{path.name}\t{path.stat().st_size / 1e3:.0f}\t{figures}", flush=True)


def time_scan(matrices: Path, files: list[Path]) -> None:
    """MOODS is timed on its scan alone, and mendov on the whole command."""
    scanner = moods(matrices)
    print("scan\tseconds\tmoods_seconds\ttimes_moods\tmegabytes")
    for path in files:
        sequences = ["".join(record.splitlines()[1:]) for record in path.read_text().split(">")[1:]]
        started = time.perf_counter()
        for sequence in sequences:
            scanner.scan(sequence)
        peer = time.perf_counter() - started
        ours = best(mendov("motif", "scan", "-m", matrices, path, "--background", "uniform"), runs=3)
        print(f"{path.name}\t{ours.seconds:.3f}\t{peer:.2f}\t{peer / ours.seconds:.1f}\t{ours.megabytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peaks", nargs="*", type=Path, help="FASTA files; the last is also scanned")
    parser.add_argument("--matrices", type=Path, help="a JASPAR file")
    parser.add_argument("--chromosome", type=Path, default=EXAMPLE, help="FASTA; up to 3 Mb are scanned")
    parser.add_argument("--only", choices=["find", "scan"])
    options = parser.parse_args()
    build()
    letters = first_record(options.chromosome).replace(b"N", b"")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        texts = {path.name.removesuffix(".gz"): plain(path) for path in options.peaks}
        sizes = [] if texts else [(4_000, 100), (200_000, 100), (20_000, 500), (20_000, 100)]
        texts |= {f"{count}x{length}.fa": planted_peaks(letters, count, length) for count, length in sizes}
        for file, text in texts.items():
            (folder / file).write_bytes(text)
        peaks = [folder / file for file in texts]
        if options.only != "scan":
            time_find(peaks)
        if options.only != "find":
            (folder / "long.fa").write_bytes(b">long\n" + wrapped(letters[:3_000_000]))
            (folder / "random.jaspar").write_text(random_matrices())
            time_scan(options.matrices or folder / "random.jaspar", [folder / "long.fa", peaks[-1]])


if __name__ == "__main__":
    main()
