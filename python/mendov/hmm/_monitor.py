"""What a fit reports as it runs."""

import logging
import math
import sys
from collections import deque

#: hmmlearn warns through logging too, so the same filters and test settings apply.
log = logging.getLogger("mendov.hmm")


class ConvergenceMonitor:
    """Keeps the log-likelihood before each iteration in ``history``, and says when to stop.

    >>> model = mendov.hmm.CategoricalHMM(2, n_iter=3, tol=-np.inf, random_state=1).fit([0, 1, 1, 0, 1])
    >>> len(model.monitor_.history), model.monitor_.converged
    (3, True)
    """

    _template = "{iter:10d} {log_prob:16.8f} {delta:+16.8f}"

    def __init__(self, tol: float, n_iter: int, verbose: bool) -> None:
        self.tol, self.n_iter, self.verbose = tol, n_iter, verbose
        self.history: deque[float] = deque()
        self.iter = 0

    def _reset(self) -> None:
        self.history.clear()
        self.iter = 0

    def report(self, log_prob: float) -> None:
        """Notes one iteration, and with ``verbose`` prints it."""
        gain = log_prob - self.history[-1] if self.history else math.nan
        self.history.append(log_prob)
        self.iter += 1
        if self.verbose:
            print(self._template.format(iter=self.iter, log_prob=log_prob, delta=gain), file=sys.stderr)
        if gain < 0 and not math.isclose(log_prob, log_prob - gain, rel_tol=1e-12, abs_tol=1.5e-8):
            log.warning("The fit is not converging: the log-likelihood fell by %g, to %s", -gain, log_prob)

    @property
    def converged(self) -> bool:
        """Whether the last gain was below ``tol`` or, as in hmmlearn, the iterations have run out."""
        has_settled = len(self.history) > 1 and self.history[-1] - self.history[-2] < self.tol
        return has_settled or self.iter == self.n_iter

    def __repr__(self) -> str:
        return f"ConvergenceMonitor(iter={self.iter}, n_iter={self.n_iter}, history={list(self.history)})"
