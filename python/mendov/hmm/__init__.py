"""Hidden Markov models.

- The functions are the verbs of ``mendov hmm``: any number of sequences in, tables out. A ``model``
  is a `Model` or the path of a model file.
- The methods of a `Model` take one sequence and return arrays.
- The classes whose names end in ``HMM`` stand in for hmmlearn's. Subclass `BaseHMM` for your own emissions.
- `Inference` runs the engine on your own emission log-likelihoods.
"""

from ._base import BaseHMM
from ._categorical import CategoricalHMM
from ._counts import MultinomialHMM, PoissonHMM
from ._evaluate import evaluate
from ._gaussian import GaussianHMM
from ._inference import ExpectedCounts, Inference
from ._mixture import GMMHMM
from ._model import Model, Path
from ._monitor import ConvergenceMonitor
from ._variational import VariationalBaseHMM, VariationalCategoricalHMM
from ._variational_gaussian import VariationalGaussianHMM
from ._verbs import Trained, decode, explain, new, posterior, sample, score, show, train

__all__ = [
    "GMMHMM",
    "BaseHMM",
    "CategoricalHMM",
    "ConvergenceMonitor",
    "ExpectedCounts",
    "GaussianHMM",
    "Inference",
    "Model",
    "MultinomialHMM",
    "Path",
    "PoissonHMM",
    "Trained",
    "VariationalBaseHMM",
    "VariationalCategoricalHMM",
    "VariationalGaussianHMM",
    "decode",
    "evaluate",
    "explain",
    "new",
    "posterior",
    "sample",
    "score",
    "show",
    "train",
]
