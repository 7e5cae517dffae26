"""Hidden Markov models.

- The functions are the verbs of ``mendov hmm``: any number of sequences in, tables out. A ``model``
  is a `Model` or the path of a model file.
- The methods of a `Model` take one sequence and return arrays.
- `CategoricalHMM` stands in for hmmlearn's class of that name.
- `Inference` runs the engine on your own emission log-likelihoods.
"""

from ._categorical import CategoricalHMM, ConvergenceMonitor
from ._evaluate import evaluate
from ._inference import ExpectedCounts, Inference
from ._model import Model, Path
from ._verbs import Trained, decode, explain, new, posterior, sample, score, show, train

__all__ = [
    "CategoricalHMM",
    "ConvergenceMonitor",
    "ExpectedCounts",
    "Inference",
    "Model",
    "Path",
    "Trained",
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
