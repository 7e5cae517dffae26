"""Time mendov's HMM engine against hmmlearn, through the Rust library and as whole commands.

Each figure is hmmlearn's time a letter over mendov's, on one thread. Needs numpy and hmmlearn.
"""

import argparse
import logging
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import tomllib

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from numpy.typing import NDArray
from timing import EXAMPLE, RELEASE, best, build, first_record, mendov, once, wrapped

Matrix = NDArray[np.float64]
RNG = np.random.default_rng(1)
DENSE = [2, 3, 4, 5, 8, 12, 16, 25, 64, 256]
ONE_ITERATION = ["--plain", "--iterations", "1", "--tolerance", "0"]
COMMANDS = [["score"], ["decode"], ["decode", "--method", "posterior"], ["train", *ONE_ITERATION]]


@dataclass
class Case:
    name: str
    start: Matrix
    transitions: Matrix
    # By state, context and letter. hmmlearn gets the first context, having no higher orders.
    emissions: Matrix
    letters: str = "ACGT"
    record: int | None = None
    mode: str = "scaling"
    states_per_label: int = 1
    min_duration: int = 1


def dense(name: str, states: int, letters: str = "ACGT", order: int = 0) -> Case:
    transitions = 0.9 * np.eye(states) + 0.1 * RNG.dirichlet(np.ones(states), states)
    emissions = RNG.dirichlet(np.full(len(letters), 5.0), (states, len(letters) ** order))
    return Case(name, np.full(states, 1 / states), transitions, emissions, letters)


def left_to_right(states: int) -> Case:
    transitions = 0.999 * np.eye(states) + 0.001 * np.eye(states, k=1)
    transitions[-1, -1] = 1
    case = dense(f"left to right, {states}", states)
    return replace(case, start=np.eye(states)[0], transitions=transitions, mode="log")


def in_blocks(name: str, blocks: Matrix, size: int) -> Case:
    """Dense blocks of `size` states, which lead to each other where `blocks` has a one."""
    case = dense(f"{name}, {len(blocks) * size}", len(blocks) * size)
    return replace(case, transitions=np.kron(blocks, dense("", size).transitions).astype(np.float64))


def sparse(name: str, reach: int) -> Case:
    transitions = np.zeros((1000, 1000))
    for state, row in enumerate(transitions):
        row[(state + np.r_[1, 2 + RNG.choice(reach, 4, replace=False)]) % 1000] = RNG.dirichlet([3] * 5)
    return replace(dense(name, 1000), transitions=transitions)


def cpg() -> Case:

    text = subprocess.run(mendov("hmm", "new", "--preset", "cpg"), capture_output=True, check=True).stdout
    states = tomllib.loads(text.decode())["state"]
    start = np.array([state["start"] for state in states])
    transitions = np.array([list(state["next"].values()) for state in states])
    return Case("CpG, 8", start, transitions, np.tile(np.eye(4), (2, 1))[:, None], states_per_label=4)


def model_text(case: Case) -> str:
    def row(names: list[str], values: Matrix) -> str:
        return (
            "{"
            + ", ".join(f"{name} = {float(p)!r}" for name, p in zip(names, values, strict=True) if p)
            + "}"
        )

    contexts = [""]
    while len(contexts) < case.emissions.shape[1]:
        contexts = [context + letter for context in contexts for letter in case.letters]
    names = [f"S{state}" for state in range(len(case.start))]
    lines = ['alphabet = "dna"' if case.letters == "ACGT" else 'alphabet = "protein"']
    for state, name in enumerate(names):
        lines += ["[[state]]", f'name = "{name}"', f'label = "L{state // case.states_per_label}"']
        lines += [f"start = {float(case.start[state])!r}", f"next = {row(names, case.transitions[state])}"]
        lines.append(f"min_duration = {case.min_duration}")
        for context, values in zip(contexts, case.emissions[state], strict=True):
            lines.append(f"emit{'.' * bool(context)}{context} = {row(list(case.letters), values)}")
    return "\n".join(lines)


def write_inputs(case: Case, letters: bytes, folder: Path) -> list[str | Path]:
    size = case.record or len(letters)
    records = (b">%d\n%s" % (i, wrapped(letters[i : i + size])) for i in range(0, len(letters), size))
    (folder / "a.fa").write_bytes(b"".join(records))
    (folder / "m.toml").write_text(model_text(case))
    return [folder / "m.toml", folder / "a.fa"]


def peer_seconds(case: Case, letters: bytes) -> Matrix:
    """For each of the four calls, a letter."""
    states = len(case.start)
    part = letters[: max(1000, min(400_000, 12_000_000 // states**2)) // 200 * 200]
    codes = np.searchsorted(np.frombuffer(case.letters.encode(), np.uint8), np.frombuffer(part, np.uint8))
    lengths = [case.record] * (len(part) // case.record) if case.record else None
    seconds = np.full(4, np.inf)
    for _ in range(2):
        peer = CategoricalHMM(states, n_features=len(case.letters), implementation=case.mode, init_params="")
        peer.startprob_, peer.transmat_ = case.start, case.transitions
        peer.emissionprob_, peer.n_iter = case.emissions[:, 0], 1
        for index, call in enumerate([peer.score, peer.decode, peer.predict_proba, peer.fit]):
            started = time.perf_counter()
            call(codes[:, None], lengths)
            seconds[index] = min(seconds[index], time.perf_counter() - started)
    return np.asarray(seconds / len(part), dtype=np.float64)


def library_seconds(inputs: list[str | Path]) -> Matrix:
    table = subprocess.run([RELEASE / "examples/time_hmm", *inputs], capture_output=True, check=True).stdout
    return np.array([float(line.split()[1]) for line in table.splitlines()])


def command_seconds(inputs: list[str | Path], threads: int = 1) -> Matrix:
    commands = [mendov("hmm", *verb, "-m", *inputs, threads=threads) for verb in COMMANDS]
    first = [once(command).seconds for command in commands]
    pairs = zip(commands, first, strict=True)
    return np.array(
        [min(taken, best(command, 2).seconds) if taken < 0.5 else taken for command, taken in pairs]
    )


def show(name: str, *groups: Matrix, digits: int = 0) -> None:
    print(
        name,
        *(" / ".join(f"{value:.{digits}f}" for value in group) for group in groups),
        sep="\t",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=float, default=1.5e9, help="letters × states² in a case, up to 10 Mb")
    work = parser.parse_args().work
    logging.disable()
    build()
    protein = "ACDEFGHIKLMNPQRSTVWY"
    data = {
        "ACGT": first_record(EXAMPLE) * 10,
        protein: RNG.choice(list(protein.encode()), 10**7).astype("u1").tobytes(),
    }
    cases = [dense(f"dense, {states}", states) for states in DENSE]
    cases += [replace(dense(f"dense, {states}, records of 200", states), record=200) for states in DENSE]
    cases += [dense(f"20 letters, {states}", states, protein) for states in (2, 8, 64)]
    cases += [dense(f"order 5, {states}", states, order=5) for states in (2, 8, 64)]
    cases += [cpg()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("Each cell is likelihood / Viterbi / posterior decoding / Baum-Welch iteration.")
        print("model\tns a letter, library\ttimes hmmlearn, library\ttimes hmmlearn, command")
        for case in cases:
            size = max(100_000, min(2_000_000 if case.record else 10**7, int(work / len(case.start) ** 2)))
            letters = data[case.letters][: size // 200 * 200]
            inputs, peer = write_inputs(case, letters, folder), peer_seconds(case, letters) * len(letters)
            library = library_seconds(inputs)
            print(case.name, " / ".join(f"{ns:.3g}" for ns in library / len(letters) * 1e9), sep="\t", end="")
            show("", peer / library, peer / command_seconds(inputs), digits=1)

        peak = float(subprocess.run([RELEASE / "examples/peak"], capture_output=True, check=True).stdout)
        print(f"\nLikelihood as a share of the peak of {peak:.1f} multiply-adds a ns, command")
        for states in (16, 32, 64, 128, 256):
            letters = data["ACGT"][: int(10 * work / states**2)]
            command = mendov("hmm", "score", "-m", *write_inputs(dense("", states), letters, folder))
            print(f"dense, {states}\t{len(letters) * states**2 / best(command, 3).seconds / peak / 1e9:.0%}")

        print("\nCost over that of a dense model with as many states, command on 4 Mb")
        letters, cycle = data["ACGT"][:4_000_000], np.roll(np.eye(3), 1, axis=1)
        shapes = [left_to_right(states) for states in (2, 4, 8, 16)]
        shapes += [in_blocks("mixture", np.eye(2), size) for size in (1, 4, 8)]
        shapes += [in_blocks("periodic", cycle, size) for size in (1, 4)]
        shapes += [replace(dense(f"durations of 10^6, {k}", k), min_duration=10**6) for k in (2, 4, 8)]
        for case in shapes:
            usual = command_seconds(write_inputs(dense("", len(case.start)), letters, folder))
            show(case.name, command_seconds(write_inputs(case, letters, folder)) / usual, digits=1)

        print("\n1,000 states with 5,000 edges: cost over that of 71 dense states, library")
        full = library_seconds(write_inputs(dense("", 71), data["ACGT"][:200_000], folder))
        for case in [sparse("edges to nearby states", 8), sparse("edges to any state", 998)]:
            show(
                case.name,
                library_seconds(write_inputs(case, data["ACGT"][:200_000], folder)) / full,
                digits=1,
            )

        print("\nGain from two threads on one 10 Mb sequence, command")
        for case in [dense(f"dense, {states}", states) for states in (2, 8, 16)]:
            inputs = write_inputs(case, data["ACGT"], folder)
            show(case.name, command_seconds(inputs) / command_seconds(inputs, threads=2), digits=2)


if __name__ == "__main__":
    main()
