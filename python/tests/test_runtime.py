"""The package as a whole: the command, results, threads, Ctrl-C and forks."""

import inspect
import io
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mendov
import numpy as np
import pandas as pd
import pytest

AREAS = [name for name in mendov.__all__ if inspect.ismodule(getattr(mendov, name))]


def python(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(Path(mendov.__file__).parent.parent)}
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, env=environment
    )


def command(*arguments):
    return python("-m", "mendov", *arguments)


def test_the_command_and_the_functions_agree(example, tmp_path):
    assert command("cpg", "find", example, "-o", tmp_path / "a.tsv").returncode == 0
    written, found = pd.read_table(tmp_path / "a.tsv"), mendov.cpg.find(example)
    pd.testing.assert_frame_equal(written, pd.DataFrame(found))
    mendov.cpg.find(example, output=tmp_path / "b.tsv")
    assert (tmp_path / "a.tsv").read_text() == (tmp_path / "b.tsv").read_text()
    assert pd.read_table(io.StringIO(command("pop", "cross", "Aa", "Aa").stdout)).equals(
        mendov.pop.cross("Aa", "Aa").to_pandas()
    )
    assert [command(*words).returncode for words in [("cpg", "find", "no.fa"), ("cpg",)]] == [1, 2]
    assert command("--version").stdout.split() == ["mendov", mendov.__version__]


def listed(*words):
    block = re.search(r"Commands:\n(.*?)\n\n", command(*words, "--help").stdout, re.DOTALL)[1]
    return set(re.findall(r"^  (\w+)", block, re.MULTILINE)) - {"help"}


def test_every_area_verb_and_flag_is_in_python():
    hmmer = {"hmmsearch", "hmmscan", "phmmer", "jackhmmer", "nhmmer"}
    assert listed() - {"completions", "man"} - hmmer == set(AREAS)
    # These have an argument of another name, or no meaning here.
    elsewhere = {
        "help",
        "version",
        "threads",
        "cpu",
        "quiet",
        "isa",
        "output",
        "seed",
        "seq",
        "model",
        "json",
        "local",
    }
    for area in AREAS:
        for verb in listed(area):
            flags = re.findall(r"^ +(?:-\w, )?--([\w-]+)", command(area, verb, "--help").stdout, re.MULTILINE)
            function = getattr(getattr(mendov, area), verb)
            names = {name.rstrip("_").replace("_", "-") for name in inspect.signature(function).parameters}
            missing = set(flags) - elsewhere - names
            assert not missing and ">>>" in function.__doc__, (area, verb)


def test_errors_and_help_name_arguments_as_python_spells_them():
    with pytest.raises(ValueError, match="identity needs from_$"):
        mendov.pair.matrix(identity=50)
    assert "With ``from_``" in mendov.pair.matrix.__doc__
    assert "strand: 'both' or 'given'" in mendov.pair.align.__doc__


def test_importing_loads_no_other_package():
    check = (
        "import sys, mendov; assert 'numpy' not in sys.modules; [getattr(mendov, n) for n in mendov.__all__]"
    )
    done = python("-c", f"{check}; assert not {{'pandas', 'scipy', 'sklearn', 'dask'}} & set(sys.modules)")
    assert done.returncode == 0, done.stderr


def test_tables_pickle_and_keep_text_as_text():
    table = mendov.chain.stationary(mendov.chain.Chain([[0.5, 0.5]] * 2, ["<b>", 'say "hi"']))
    again = pickle.loads(pickle.dumps(table))
    assert again == table and again.summary == table.summary
    assert [row["state"] for row in table.rows()] == ["<b>", 'say "hi"']
    assert "&lt;b&gt;" in table._repr_html_() and "<b>" not in table._repr_html_()
    with pytest.raises(KeyError, match="class, state, probability"):
        table["p"]


def test_pictures_go_to_files(tmp_path):
    mendov.pop.drift(20, 5, plot=tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    for name in ("b.pdf", "b.png"):
        mendov.pop.drift(20, 5, plot=tmp_path / name, plot_size="85mm", dpi=72)
        mendov.pop.drift(20, 5, plot=True, plot_size="85mm").picture.save(tmp_path / f"saved-{name}", dpi=72)
        assert (tmp_path / name).read_bytes() == (tmp_path / f"saved-{name}").read_bytes()


def islands(path):
    return mendov.cpg.find(path)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_results_are_the_same_in_any_thread_or_fork(example):
    expected = islands(example)
    for threads in (1, 5):
        with mendov.using_threads(threads):
            assert islands(example) == expected
    with ThreadPoolExecutor(4) as pool:
        assert all(table == expected for table in pool.map(islands, [example] * 8))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(islands, [example]).get(60) == expected


def heavy_model():
    return mendov.hmm.CategoricalHMM(400, n_iter=0, random_state=0).fit([0, 1, 2, 3])


LETTERS = np.random.default_rng(0).integers(4, size=3_000_000, dtype=np.uint8)
ENDLESS = {
    "score": lambda: heavy_model().score(np.tile(LETTERS, 10)),
    "decode": lambda: heavy_model().decode(LETTERS),
    "train": lambda: mendov.hmm.train(mendov.hmm.new(states=20), LETTERS, iterations=10**6, tolerance=0),
    "ising": lambda: mendov.mcmc.ising(512, 2.3, sweeps=10**6, output="spins.tsv"),
    "drift": lambda: mendov.pop.drift(10**6, 500_000, simulate=10**6),
    "exact drift": lambda: mendov.pop.drift(60_000, 5),
    "pair": lambda: mendov.pair.align(LETTERS, LETTERS[::-1], alphabet="dna"),
    "motif": lambda: mendov.motif.find(LETTERS.reshape(-1, 100), alphabet="dna", motifs=100),
    "profile": lambda: mendov.profile.train(LETTERS.reshape(-1, 1000), alphabet="dna", iterations=1000),
    "gibbs": lambda: mendov.mcmc.gibbs([2, 2], [], thin=10**9),
    "metropolis": lambda: mendov.mcmc.metropolis(lambda x: -abs(x), 0.0, thin=10**9),
    "digest": lambda: mendov.digest.map(
        [10, 21, 30], [14, 47], [8, 9, 17, 27], method="anneal", steps=10**12
    ),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_stops_the_work_and_leaves_no_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The timer's thread gets to send the signal only if the interpreter is free.
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            ENDLESS[name]()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)

    def is_busy():
        used = time.process_time()
        time.sleep(0.1)
        return time.process_time() - used > 0.01

    assert not all(is_busy() for _ in range(10)) and not list(tmp_path.iterdir())
    assert mendov.pop.cross("Aa", "aa").n_rows == 2


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_command_dies_of_ctrl_c_so_that_a_shell_loop_stops(tmp_path):
    command = [sys.executable, "-m", "mendov", "cpg", "find", "-", "-o", tmp_path / "a.bed"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=Path(mendov.__file__).parent.parent) as child:
        # More than a pipe holds, so the command is under way once this returns.
        child.stdin.write(b">a\n" + b"ACGT" * 500_000)
        child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT and not list(tmp_path.iterdir())
