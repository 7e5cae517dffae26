"""Times every verb on one thread: tiny, usual and tenfold input; command, Rust, Python and peer.

pip install . hmmlearn parasail MOODS-python biopython scipy pandas arviz
python3 benchmarks/everything.py [WORD…]

Words pick the jobs whose names hold them. A peer that is not installed is left out.
"""

import argparse
import contextlib
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mendov
import timing
from inputs import Inputs
from peers import PEERS

#: Python's positional arguments, each after the flag that the command wants for it, if any; then
#: the arguments that have one name in both.
Arguments = tuple[list[tuple[str, Any]], dict[str, Any]]


def on(*positional: Any, **named: Any) -> Arguments:
    return [item if isinstance(item, tuple) else ("", item) for item in positional], named


JOBS: dict[str, Callable[[Inputs], Arguments]] = {
    "cpg find": lambda i: on(i.genome),
    "cpg score, short records": lambda i: on(i.reads),
    "cpg annotate": lambda i: on(i.islands, genes=i.genes),
    "cpg unmethylated": lambda i: on(i.methylome),
    "cpg plot": lambda i: on(i.islands, genes=i.genes, methylation=i.methylome),
    "hmm new": lambda i: on(states=int(60 * i.scale**0.5) or 2),
    "hmm show": lambda i: on(("-m", i.model)),
    "hmm score": lambda i: on(("-m", i.model), i.genome),
    "hmm score, short records": lambda i: on(("-m", i.model), i.reads),
    "hmm decode": lambda i: on(("-m", i.model), i.genome),
    "hmm posterior, a track": lambda i: on(("-m", i.model), i.genome, label="S1"),
    "hmm explain": lambda i: on(("-m", i.model), i.genome, region=f"s0:1-{i.size(8, 100)}"),
    "hmm train": lambda i: on(("-m", i.model), i.genome, iterations=2, plain=True),
    "hmm sample": lambda i: on(("-m", i.model), ("--length", i.size(100, 4_000_000))),
    "hmm train, numbers": lambda i: on(i.signal, states=3, family="gaussian"),
    "hmm decode, numbers": lambda i: on(("-m", i.signal_model), i.signal),
    "hmm evaluate": lambda i: on(i.segments, labels=i.true_segments),
    "chromatin binarize": lambda i: on(i.design, ("--sizes", i.sizes), ("-o", i.folder / "calls")),
    "chromatin learn": lambda i: on(i.marks, ("--states", 6 if i.scale else 2), ("-o", i.folder / "states")),
    "chromatin segment": lambda i: on(("-m", i.chromatin_model), i.marks, ("-o", i.folder / "segments")),
    "chromatin enrich": lambda i: on(i.segments, i.islands),
    "chromatin neighborhood": lambda i: on(i.segments, i.genes),
    "profile build": lambda i: on(i.alignment),
    "profile train": lambda i: on(i.family),
    "profile align": lambda i: on(i.family),
    "profile align, to a profile": lambda i: on(i.big_family, ("-m", i.profile)),
    "profile search": lambda i: on(("-m", i.profile), i.proteome),
    "profile search, single queries": lambda i: on(i.proteome, query=i.query),
    "profile search, DNA": lambda i: on(("-m", i.dna_profile), i.genome),
    "profile logo": lambda i: on(i.profile),
    "pair align": lambda i: on(i.query, i.proteome),
    "pair score": lambda i: on(i.rows),
    "pair matrix": lambda i: on(from_=i.rows),
    "motif find": lambda i: on(i.peaks),
    "motif scan": lambda i: on(("-m", i.motifs), i.genome),
    "motif enrich": lambda i: on(("-m", i.motifs), i.peaks),
    "motif compare": lambda i: on(("-m", i.motifs), i.motifs),
    "motif columns": lambda i: on(i.alignment),
    "motif logo": lambda i: on(i.alignment),
    "chain fit": lambda i: on(i.genome, ("--order", 3)),
    "chain score, short records": lambda i: on(("-m", i.letter_chain), i.reads),
    "chain sample": lambda i: on(i.letter_chain, ("--length", i.size(100, 4_000_000))),
    "chain step": lambda i: on(i.ring, ("--steps", 100), ("--start", "s0")),
    "chain analyze": lambda i: on(i.ring),
    "chain stationary": lambda i: on(i.ring),
    "chain absorb": lambda i: on(i.trap),
    "chain passage": lambda i: on(i.ring, ("--to", "s0")),
    "pop hwe": lambda i: on(i.cohort),
    "pop freq": lambda i: on(i.blood_groups, recessive="O"),
    "pop haplotypes": lambda i: on(i.linked),
    "pop roh": lambda i: on(i.inbred),
    "pop cross": lambda i: on(*["AaBbCcDdEeFfGgHhIiJj"[: {0: 4, 1: 14}.get(i.scale, 18)]] * 2),
    "pop select": lambda i: on(fitness=[0.9, 1, 0.2], frequency=0.5, generations=i.size(10, 50_000)),
    "pop drift": lambda i: on(("--copies", i.size(50, 1000)), ("--start", 1)),
    "mcmc diagnose": lambda i: on(i.draws),
    "mcmc ising": lambda i: on(
        ("--size", 64 if i.scale else 4), ("--temperature", 3), sweeps=i.size(200, 2000)
    ),
    "digest cut": lambda i: on(i.genome, ("--enzyme", "MspI")),
    "digest map": lambda i: on(
        ("--a", [1, 3, 3, 12]), ("--b", [1, 2, 3, 3, 4, 6]), ("--ab", [1, 1, 1, 1, 2, 2, 2, 3, 6])
    ),
    "digest enzymes": lambda i: on(),
}


def words(verb: list[str], arguments: Arguments) -> list[str]:
    flags = [*arguments[0], *((f"--{name.rstrip('_')}", value) for name, value in arguments[1].items())]
    texts = (
        (flag, ",".join(map(str, value)) if isinstance(value, list) else str(value)) for flag, value in flags
    )
    return verb + [word for pair in texts for word in pair if word not in ("", "True")]


def row(name: str, sizes: list[Inputs], runs: int) -> list[str]:
    verb = name.split(",")[0].split()
    tiny, usual, large = (words(verb, JOBS[name](size)) for size in sizes)
    commands = [
        timing.best(timing.mendov(*line), count) for line, count in [(tiny, 5), (usual, runs), (large, 1)]
    ]
    narrow = timing.best(timing.mendov(*usual, "--isa", "avx2"), runs) if HAS_AVX2 else None
    cells = [f"{1000 * measured.seconds:.0f}" for measured in commands]
    cells += [
        f"{commands[1].megabytes:.0f} / {commands[2].megabytes:.0f}",
        f"{1000 * narrow.seconds:.0f}" if narrow else "",
    ]
    rust, python = [], []
    for size, line, count in zip(sizes, (tiny, usual, large), (5, runs, 1), strict=True):
        timer = [str(timing.RELEASE / "examples/time_verb"), str(count), *line]
        timer += [] if "-o" in line else ["-o", "/dev/null"]
        rust.append(float(subprocess.check_output(timer)))
        (positional, named), function = JOBS[name](size), getattr(getattr(mendov, verb[0]), verb[1])
        values = [value for _, value in positional]
        python.append(timing.seconds(partial(function, *values, **named), count))
    cells += [" / ".join(f"{1000 * time:.{int(time < 0.01)}f}" for time in times) for times in (rust, python)]
    peer = ""
    with contextlib.suppress(ImportError):
        if name in PEERS:
            theirs = min(PEERS[name][1](sizes[1]) for _ in range(runs))
            peer = f"{theirs / commands[1].seconds:.1f} × {PEERS[name][0]}"
    return [f"`{' '.join(verb)}`{name.removeprefix(' '.join(verb))}", *cells, peer]


HAS_AVX2 = Path("/proc/cpuinfo").exists() and "avx2" in Path("/proc/cpuinfo").read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--runs", type=int, default=3, help="of the usual input")
    parser.add_argument("--no-build", action="store_true", help="use the release build as it is")
    options = parser.parse_args()
    if not options.no_build:
        timing.build()
    mendov.set_threads(1)
    warnings.simplefilter("ignore")
    print(
        "| Job | Tiny | Usual | Tenfold | MB | AVX2 | Rust | Python | Speed on the usual |\n"
        + "|---" * 9
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        sizes = [Inputs(Path(folder) / str(scale), scale) for scale in (0, 1, 10)]
        for name in JOBS:
            if any(word in name for word in options.words):
                print("|", " | ".join(row(name, sizes, options.runs)), "|", flush=True)


if __name__ == "__main__":
    main()
