"""Hidden Markov models fitted by variational Bayes, in place of ``hmmlearn.vhmm``."""

from .hmm import VariationalCategoricalHMM, VariationalGaussianHMM

__all__ = ["VariationalCategoricalHMM", "VariationalGaussianHMM"]
