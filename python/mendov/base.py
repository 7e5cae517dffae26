"""The parents for your own families of emissions, in place of ``hmmlearn.base``."""

from .hmm import BaseHMM, ConvergenceMonitor, VariationalBaseHMM

__all__ = ["BaseHMM", "ConvergenceMonitor", "VariationalBaseHMM"]
