"""Time `mendov pair align` against parasail's best routine, and count its E-values on shuffled sequences.

Needs parasail from PyPI. mendov is timed as a whole process that reads FASTA and writes a
table with E-values; parasail as calls on strings in memory.
"""

import argparse
import gzip
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import parasail
from timing import EXAMPLE, Command, best, build, first_record, mendov

PROTEIN_SCORINGS = [
    ("BLOSUM62", 12, 1),
    ("BLOSUM62", 10, 1),
    ("BLOSUM45", 16, 2),
    ("PAM30", 10, 1),
    ("PAM250", 17, 2),
]
DNA_SCORINGS = [("2/-3", 7, 2), ("1/-1", 3, 1), ("NUC.4.4", 16, 4), ("HOXD70", 430, 30)]
CHEAP_GAPS = [("BLOSUM62", 10, 0.5), ("NUC.4.4", 10, 0.5)]


@dataclass
class Case:
    name: str
    queries: list[str]
    targets: list[str]
    is_dna: bool = False
    mode: str = "local"
    aligns: bool = False


def cells(queries: list[str], targets: list[str]) -> int:
    return sum(map(len, queries)) * sum(map(len, targets))


def files(folder: Path, queries: list[str], targets: list[str]) -> list[Path]:
    paths = [folder / "queries.fa", folder / "targets.fa"]
    for path, sequences in zip(paths, (queries, targets), strict=True):
        path.write_text("".join(f">s{i}\n{letters}\n" for i, letters in enumerate(sequences)))
    return paths


def column(command: Command, name: str) -> list[float]:
    header, *rows = subprocess.run(command, capture_output=True, check=True, text=True).stdout.splitlines()
    return [float(row.split("\t")[header.split("\t").index(name)]) for row in rows]


def run_peer(case: Case, choice: tuple[str, str], targets: list[str]) -> tuple[float, list[int]]:
    """Seconds and scores. A query's profile is made once, and scores that overflow are done again."""
    matrix, gaps = (
        (parasail.matrix_create("ACGT", 2, -3), (7, 2)) if case.is_dna else (parasail.blosum62, (12, 1))
    )
    kind, width = choice
    stem = ("sw" if case.mode == "local" else "nw") + ("_trace" if case.aligns else "")
    widths = {"8": ["8", "16", "32"], "16": ["16", "32"], "32": ["32"]}[width]
    routines: list[Callable[..., Any]] = [getattr(parasail, f"{stem}_{kind}_profile_{w}") for w in widths]
    scores, started = [], time.perf_counter()
    for query in case.queries:
        profiles: dict[str, Any] = {}
        for target in targets:
            for bits, routine in zip(widths, routines, strict=True):
                if bits not in profiles:
                    profiles[bits] = getattr(parasail, f"profile_create_{bits}")(query, matrix)
                result = routine(profiles[bits], target, *gaps)
                if not result.saturated:
                    break
            if case.aligns:
                _ = result.cigar
            scores.append(result.score)
    return time.perf_counter() - started, scores


def time_case(case: Case, folder: Path) -> None:
    flags = [f"--{case.mode}", "--format", "alignments" if case.aligns else "scores"]
    arguments: Command = ["pair", "align", *files(folder, case.queries, case.targets), *flags]
    one, two = (best(mendov(*arguments, threads=threads), 3) for threads in (1, 2))
    ours = column(mendov(*arguments), "score")
    # Every routine runs on a sample, and the fastest on everything.
    sample = case.targets[::10] if len(case.targets) > 1 else [case.targets[0][: len(case.targets[0]) // 4]]
    routines = [(kind, width) for kind in ("striped", "scan") for width in ("8", "16", "32")]
    fastest = min(routines, key=lambda routine: run_peer(case, routine, sample)[0])
    seconds, scores = run_peer(case, fastest, case.targets)
    differing = sum(a != b for a, b in zip(ours, scores, strict=True))
    print(
        f"{case.name}\t{one.seconds:.3f}\t{cells(case.queries, case.targets) / one.seconds / 1e9:.1f}\t"
        f"{'_'.join(fastest)}\t{seconds / one.seconds:.1f}\t{one.seconds / two.seconds:.2f}\t"
        f"{one.megabytes:.0f}\t{differing}",
        flush=True,
    )


def mutated(letters: str, rng: random.Random) -> str:
    """A tenth of the bases drawn anew, and a fiftieth lost or doubled."""
    return "".join(
        (rng.choice("ACGT") if rng.random() < 0.1 else base) * rng.choices((1, 0, 2), (98, 1, 1))[0]
        for base in letters
    )


def cases(proteins: list[str], genome: str, rng: random.Random) -> dict[str, Case]:
    usual = [protein for protein in proteins if 200 < len(protein) < 600]
    reads = [mutated(genome[start : start + 150], rng) for start in range(0, 40_000, 40)]
    long, short = genome[:40_000], genome[:10_000]
    return {
        "search": Case("10 proteins against all", usual[:10], proteins),
        "one": Case("1 protein against all", usual[:1], proteins),
        "small": Case("50 proteins against 50", usual[:50], usual[50:100]),
        "reads": Case("1,000 reads against 40 kb", reads, [long], is_dna=True),
        "unrelated": Case(
            "40 kb against 40 kb, unrelated", [long], ["".join(rng.sample(long, len(long)))], is_dna=True
        ),
        "related": Case("40 kb against 40 kb, related", [long], [mutated(long, rng)], is_dna=True),
        "global": Case("100 proteins against 200, global", usual[:100], usual[100:300], mode="global"),
        "aligned": Case("100 proteins against 100, aligned", usual[:100], usual[100:200], aligns=True),
        "long": Case(
            "10 kb against 10 kb, related, aligned", [short], [mutated(short, rng)], True, aligns=True
        ),
    }


def count_e_values(pools: dict[bool, list[str]], folder: Path, rng: random.Random) -> None:
    print("matrix\topen\textend\tqueries\ttargets\thits_over_expected_at_1\tat_10")
    for scoring in PROTEIN_SCORINGS + DNA_SCORINGS + CHEAP_GAPS:
        matrix, gap_open, extend = scoring
        queries, targets = (60, 100) if scoring in CHEAP_GAPS else (60, 5000)
        chosen = rng.sample(pools[not matrix.startswith(("BLOSUM", "PAM"))], queries + targets)
        shuffled = ["".join(rng.sample(letters, len(letters))) for letters in chosen]
        equal, _, unequal = matrix.partition("/")
        flags = ["--match", equal, "--mismatch", unequal] if unequal else ["--matrix", matrix]
        flags += ["--gap-open", str(gap_open), "--gap-extend", str(extend), "--max-e", "10"]
        paths = files(folder, shuffled[:queries], shuffled[queries:])
        found = column(mendov("pair", "align", *paths, *flags, threads=2), "e_value")
        ratios = (f"{sum(e <= limit for e in found) / (queries * limit):.2f}" for limit in (1, 10))
        print(*scoring, queries, targets, *ratios, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteins", type=Path, help="gzipped FASTA of over 5,000 proteins")
    parser.add_argument(
        "--only",
        nargs="*",
        help="search, one, small, reads, unrelated, related, global, aligned, long, e-values",
    )
    options = parser.parse_args()
    build()
    rng, text = random.Random(1), gzip.decompress(options.proteins.read_bytes()).decode()
    # The programs treat selenocysteine, pyrrolysine and J differently.
    rare = str.maketrans("UOJ", "XXX")
    proteins = ["".join(record.splitlines()[1:]).translate(rare) for record in text.split("\n>")]
    genome = first_record(EXAMPLE).decode().replace("N", "")
    rng.shuffle(proteins)
    with tempfile.TemporaryDirectory() as name:
        print(
            "case\tseconds\tg_cells_a_second\tparasail\ttimes_parasail\ttwo_threads_gain\tmb\tscores_that_differ"
        )
        for key, case in cases(proteins, genome, rng).items():
            if not options.only or key in options.only:
                time_case(case, Path(name))
        if not options.only or "e-values" in options.only:
            starts = rng.sample(range(len(genome) - 600), 6000)
            pieces = [genome[start : start + rng.randrange(50, 600)] for start in starts]
            count_e_values({False: proteins, True: pieces}, Path(name), rng)


if __name__ == "__main__":
    main()
