"""What the benchmarks share: building, running and measuring."""

import gzip
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = ROOT / "target/release"
EXAMPLE = ROOT / "examples/chr20_slice.fa.gz"

Command = list[str | Path]


@dataclass
class Measured:
    seconds: float
    megabytes: float


def build() -> None:
    subprocess.run(["cargo", "build", "--release", "--quiet", "--bins", "--examples"], cwd=ROOT, check=True)


def once(command: Command) -> Measured:
    """Wall time of a whole process. Its peak memory comes from GNU time, where that is installed."""
    watcher: Command = ["/usr/bin/time", "-f", "%M"] if os.path.exists("/usr/bin/time") else []
    started = time.perf_counter()
    done = subprocess.run(watcher + command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - started
    return Measured(seconds, int(done.stderr.split()[-1]) * 1024 / 1e6 if watcher else float("nan"))


def best(command: Command, runs: int = 5) -> Measured:
    return min((once(command) for _ in range(runs)), key=lambda measured: measured.seconds)


def seconds(job: Callable[[], object], runs: int = 1) -> float:
    """The best time of a call within this process."""

    def timed() -> float:
        started = time.perf_counter()
        job()
        return time.perf_counter() - started

    return min(timed() for _ in range(runs))


def mendov(*arguments: str | Path, threads: int = 1) -> Command:
    return [RELEASE / "mendov", *arguments, "--quiet", "--threads", str(threads)]


def unpacked(path: Path) -> bytes:
    data = path.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def records(path: Path) -> dict[str, str]:
    """The letters of each FASTA record, by its id."""
    parts = (part.partition("\n") for part in ("\n" + unpacked(path).decode()).split("\n>")[1:])
    return {header.split()[0]: letters.replace("\n", "") for header, _, letters in parts}


def first_record(path: Path) -> bytes:
    return b"".join(unpacked(path).split(b">")[1].splitlines()[1:]).upper()


def wrapped(letters: bytes) -> bytes:
    return b"".join(letters[i : i + 60] + b"\n" for i in range(0, len(letters), 60))
