"""Samplers on Python functions, and the diagnostics."""

import itertools

import numpy as np
import pandas as pd
import pytest
from mendov import mcmc
from numpy.testing import assert_array_equal


def assert_mean(run, expected):
    table = mcmc.diagnose(run)
    assert (abs(table["mean"] - expected) < 4 * table["mcse_mean"]).all() and (table["mcse_mean"] < 0.1).all()


def normal(x):
    return -0.5 * np.sum((x - np.array([1, -2])) ** 2)


@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_a_random_walk(one_at_a_time):
    run = mcmc.metropolis(normal, [0, 0], scale=2, one_at_a_time=one_at_a_time, draws=3000)
    assert_mean(run, [1, -2])
    assert ((0.1 < run.acceptance) & (run.acceptance < 0.7)).all()


def test_hastings_correction_and_any_state():
    def gamma(x):
        return 2 * np.log(x) - x

    independent = {"propose": lambda x, rng: rng.exponential(4), "log_q": lambda x, y: -y / 4}
    assert_mean(mcmc.metropolis(gamma, 1.0, **independent), 3)

    def flip(bits, rng):
        bits[rng.integers(3)] ^= 1
        return bits

    assert_mean(
        mcmc.metropolis(lambda bits: np.log(3) * sum(bits), [0, 0, 0], propose=flip, observe=sum), 2.25
    )


def test_seeds_and_stopping():
    first, again, other = (
        mcmc.metropolis(normal, starts=[[9, 9], [0, 0]], draws=9, seed=seed) for seed in (1, 1, 2)
    )
    assert_array_equal(first.draws, again.draws)
    assert first.draws.shape == (2, 9, 2) and (first.draws != other.draws).all()
    run = mcmc.metropolis(normal, [0, 0], draws=10**6, until=(1.05, 100))
    assert run.converged and run.draws.shape[1] < 10**4


def test_a_functions_faults_come_out():
    calls = itertools.count()
    for run in (mcmc.metropolis, mcmc.anneal):
        with pytest.raises(ZeroDivisionError):
            run(lambda x: 1 / (next(calls) % 50 - 49), 0.0)
        with pytest.raises(ValueError, match="returned NaN"):
            run(lambda x: np.nan, 0.0)
        with pytest.raises(TypeError):
            run(lambda x: "high", 0.0)
        with pytest.raises(KeyError):
            run(lambda x: 0, 0, propose=lambda x, rng: {}[x])
    with pytest.raises(ValueError, match="probability zero"):
        mcmc.metropolis(lambda x: -np.inf, 0.0)
    with pytest.raises(ValueError, match="draws"):
        mcmc.metropolis(normal, [0, 0], draws=10**12)


@pytest.mark.parametrize("options", [{}, {"visiting": "random"}, {"blocks": np.arange(16).reshape(4, 4)}])
def test_gibbs_gives_the_ising_energy(options):
    grid = np.arange(16).reshape(4, 4)
    pairs = [pair for axis in (0, 1) for pair in zip(grid.flat, np.roll(grid, 1, axis).flat, strict=True)]
    run = mcmc.gibbs(
        [2] * 16, [(pair, np.array([[-1, 1], [1, -1]]) / 3) for pair in pairs], draws=5000, **options
    )
    spins = 2 * run.draws - 1
    assert_mean(-sum(spins[..., a] * spins[..., b] for a, b in pairs) / 16, -1.01706963)


@pytest.mark.parametrize("cooling, temperature", [("geometric", 1), ("inverse", 10), ("logarithmic", 0.1)])
def test_annealing(cooling, temperature):
    best = mcmc.anneal(
        lambda x: -normal(x), [9, 9], cooling=cooling, temperature=temperature, scale=0.3, goal=1e-3
    )
    assert best.energy == -normal(best.state) <= 1e-3


def test_draws_in_every_form(tmp_path):
    draws = np.random.default_rng(0).normal(size=(3, 200, 2))
    expected = mcmc.diagnose(draws, names=["a", "b"], burn_in=0.25)
    frames = [pd.DataFrame(chain, columns=["a", "b"]) for chain in draws]
    long = pd.concat([frame.assign(chain=number) for number, frame in enumerate(frames)])
    long.to_csv(tmp_path / "draws.csv", index=False)
    for form in [
        {"a": draws[..., 0], "b": draws[..., 1]},
        frames,
        long,
        long.assign(draw=long.index),
        long.assign(iteration=long.index),
        tmp_path / "draws.csv",
    ]:
        assert mcmc.diagnose(form, burn_in=50) == expected
    assert mcmc.diagnose(draws, parameters="x[1]", burn_in=50)["mean"] == expected["mean"][1]
    for bad in [draws * np.nan, draws[None], draws[:, :0]]:
        with pytest.raises(ValueError, match="draws"):
            mcmc.diagnose(bad)


def test_logs_and_declared_columns(tmp_path):
    log = tmp_path / "run.p"
    log.write_text("Gen\tLnL\n0\t-90\n1\t-1\n2\t-2\n3\t-3\n")
    assert [mcmc.diagnose(log, burn_in=burn_in)["mean"][0] for burn_in in (None, 0)] == [-2, -24]
    frame = pd.DataFrame({"fit": list("abab"), "t": [2, 2, 1, 1], "x": [1, 3, -99, -99], "y": 0.5})
    table = mcmc.diagnose(frame, columns="x", id_column="fit", time_column="t", missing=-99, burn_in=1)
    assert table["mean"].tolist() == [2]
    with pytest.warns(match="missing, NaN or infinite"):
        assert mcmc.diagnose([[[np.nan, 1], [2, 1]]])["status"].tolist() == ["not_finite", "constant"]


def test_any_text_is_a_name_and_figures_are_attributes():
    table = mcmc.diagnose(np.ones((2, 5, 3)), names=["a,b", "NA", "c\td"], exclude=["a,b"])
    assert table.parameter.tolist() == ["NA", "c\td"]
    assert (table.parameters, table.chains, table.draws, table.constant) == (2, 2, 5, 2)


def test_the_ising_model():
    table = mcmc.ising(4, [2, 3], sweeps=20_000)
    assert (
        abs(table["energy_per_site"] - [-1.75538029, -1.01706963]) < 4 * table["energy_per_site_se"]
    ).all()
