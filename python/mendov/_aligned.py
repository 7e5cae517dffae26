"""Multiple alignments, in all the forms that Python holds them."""

import os
from typing import Any

import numpy as np

from . import _inputs, _native
from ._sequences import as_records, is_path


def as_aligned(name: str, value: Any) -> object:
    """What an option of alignments takes: a list of files, or the rows of one alignment."""
    if hasattr(type(value), "read"):
        value = value.read()
    if _inputs.is_document(value):
        return [_inputs.plain(name, value, "input")]
    if isinstance(value, np.ndarray) and value.ndim == 2:
        # Even a single column has a sequence in each row.
        value = list(value)
    if isinstance(value, list | tuple) and value and all(isinstance(row, str) for row in value):
        # A dot may be a gap, so these are paths only if the first exists.
        if not (is_path(name, value[0]) and os.path.exists(_inputs.path_of(value[0]))):
            return _native.supplied(name, list(value), None, False)
    return as_records(name, value)
