"""`mcmc diagnose` against R's posterior package (Debian and Ubuntu: r-cran-posterior)."""

import io
import shutil
import subprocess

import numpy as np
import pytest

FIGURES = """
draws <- read.csv("draws.csv")
for (name in names(draws)[-1]) {
  x <- matrix(draws[[name]], ncol = max(draws$chain))
  cat(sprintf("%.15g", c(mean(x), sd(x), posterior::mcse_mean(x), posterior::ess_bulk(x),
    posterior::ess_tail(x), posterior::rhat(x))), "\\n")
}
"""


def has_posterior():
    return shutil.which("Rscript") and subprocess.run(["Rscript", "-e", "library(posterior)"]).returncode == 0


@pytest.mark.skipif(not has_posterior(), reason="R's posterior package is not installed")
@pytest.mark.parametrize(("chains", "length"), [(4, 1000), (1, 501), (3, 333), (2, 20), (2, 9), (5, 12)])
def test_figures_match(mendov, tmp_path, chains, length):
    rng = np.random.default_rng(length)
    memory, x = np.linspace(-0.9, 0.999, 12), rng.normal(size=(chains, length, 12))
    for t in range(1, length):
        x[:, t] += memory * x[:, t - 1]
    number = np.arange(1, chains + 1)[:, None, None] * np.ones((1, length, 1))
    drift = np.linspace(0, 3, length)[None, :, None]
    kinds = [number, x, x.round(1), np.exp(x / 2), x + number, x * number, x + drift, x + 1e6, x.cumsum(1)]
    draws = np.concatenate(kinds, axis=2).reshape(chains * length, -1)
    header = ",".join(["chain"] + [f"p{i}" for i in range(1, draws.shape[1])])
    np.savetxt(tmp_path / "draws.csv", draws, fmt="%.17g", delimiter=",", header=header, comments="")
    (tmp_path / "figures.R").write_text(FIGURES)
    peer = subprocess.run(["Rscript", "figures.R"], cwd=tmp_path, check=True, capture_output=True, text=True)
    expected = np.loadtxt(io.StringIO(peer.stdout.replace("NA", "nan")))
    found = np.loadtxt(io.StringIO(mendov("mcmc", "diagnose", "draws.csv")), skiprows=1, usecols=range(1, 7))
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-12)
