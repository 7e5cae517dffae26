"""What the verbs return."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    import pandas

#: Rows shown at each end of a long table.
_SHOWN = 5


class InputWarning(UserWarning):
    """Something about the input or the result that the command would print as a warning."""


class Result:
    """What comes with any result.

    summary
        The line with which the command would close.
    figures
        The numbers behind the summary. Each is an attribute too.
    warnings
        What was issued as an `InputWarning`.
    picture
        The `Picture`, if ``plot=True`` asked for one.
    extras
        The further outputs that were asked for with True, by argument name.
    """

    summary: str
    warnings: list[str]
    picture: "Picture | None"
    extras: dict[str, Any]
    figures: dict[str, Any]

    def __init__(self) -> None:
        self.summary, self.warnings, self.picture, self.extras, self.figures = "", [], None, {}, {}

    def __getattr__(self, name: str) -> Any:
        figures = vars(self).get("figures", {})
        if name != "figures" and name not in figures:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return figures.get(name, figures)


class Picture(Result):
    """A drawing, which shows by itself in Jupyter.

    >>> picture = mendov.pop.select(fitness=[0.9, 1, 0.2], frequency=0.5, plot=True).picture
    >>> picture.save("selection.svg")
    """

    def __init__(self, svg: str) -> None:
        super().__init__()
        #: The SVG document.
        self.svg = svg

    def save(self, path: str | os.PathLike[str], dpi: int = 300) -> None:
        """Writes SVG, PDF or PNG, as the path's extension says. It keeps its ``plot_size``."""
        _native.save_picture(self.svg, os.path.expanduser(path), dpi)

    def __repr__(self) -> str:
        return f"<Picture of {len(self.svg):,} characters of SVG>"

    def _repr_svg_(self) -> str:
        return self.svg


class Page:
    """A report, which shows by itself in Jupyter."""

    def __init__(self, html: str) -> None:
        #: The whole document.
        self.html = html

    def _repr_html_(self) -> str:
        from html import escape

        return f'<iframe sandbox width="100%" height="600" srcdoc="{escape(self.html)}"></iframe>'


class Table(dict[str, Any], Result):
    """A dict of NumPy columns, which ``pandas.DataFrame(table)`` takes as it is.

    Each column is an attribute too. A table of ``quantity`` and ``value`` also gives each value by its name.
    Like any result it has a ``summary`` with its ``figures``, its ``warnings``, and any ``picture`` and
    ``extras`` that were asked for.

    >>> table = mendov.pop.cross("Aa", "aa")
    >>> table
    genotype  probability  phenotype  phenotype_probability
          Aa          0.5         A_                    0.5
          aa          0.5         aa                    0.5
    >>> table["probability"], table.n_rows
    (array([0.5, 0.5]), 2)
    >>> round(mendov.pop.drift(100, start=10)["p_fixation"], 12)
    0.1
    """

    def __init__(self, *columns: Any, **named: Any) -> None:
        dict.__init__(self, *columns, **named)
        Result.__init__(self)

    def __missing__(self, name: str) -> float:
        quantities = dict(zip(self.get("quantity", ()), self.get("value", ()), strict=False))
        if name in quantities:
            return float(quantities[name])
        raise KeyError(
            f"{name!r} is not among {', '.join([*self, *quantities]) or 'the columns: there are none'}"
        )

    def __getattr__(self, name: str) -> Any:
        name = next((key for key in self if key.replace("-", "_") == name and name not in self), name)
        is_there = not name.startswith("_") and (name in self or name in list(self.get("quantity", ())[:100]))
        return self[name] if is_there else Result.__getattr__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self, *self.figures]

    def __eq__(self, other: object) -> bool:
        """Whether the columns are the same, with NaN equal to NaN."""
        if not isinstance(other, Table) or list(self) != list(other) or self.n_rows != other.n_rows:
            return False
        pairs = zip(self.values(), other.values(), strict=True)
        return all(((a == b) | ((a != a) & (b != b))).all() for a, b in pairs)

    def __ne__(self, other: object) -> bool:
        return not self == other

    @property
    def n_rows(self) -> int:
        """The number of rows; ``len`` counts the columns, as for any dict."""
        return len(next(iter(self.values()), ()))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict of plain Python values."""
        for cells in zip(*(column.tolist() for column in self.values()), strict=True):
            yield dict(zip(self, cells, strict=True))

    def to_pandas(self) -> "pandas.DataFrame":
        """The table as a DataFrame; this needs pandas."""
        import pandas

        return pandas.DataFrame(self)

    def _cells(self) -> list[list[str]]:
        def row(index: int) -> list[str]:
            return [_shown(column[index]) for column in self.values()]

        if self.n_rows <= 4 * _SHOWN:
            return [list(self), *map(row, range(self.n_rows))]
        return [list(self), *map(row, range(_SHOWN)), ["…"] * len(self), *map(row, range(-_SHOWN, 0))]

    def __repr__(self) -> str:
        if not self:
            return f"<Table with no columns: {self.summary}>"
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
        return "\n".join(lines + [f"[{self.n_rows:,} rows]"] * (self.n_rows >= len(rows)))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        from base64 import b64encode
        from html import escape

        rows = (
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for index, row in enumerate(self._cells())
            for tag in ["td" if index else "th"]
        )
        svg = b64encode(self.picture.svg.encode()).decode() if self.picture else ""
        image = svg and f'<img src="data:image/svg+xml;base64,{svg}">'
        return f"{image}<table>{''.join(rows)}</table><p>{self.n_rows:,} rows; {escape(self.summary)}</p>"


class Records(dict[str, str], Result):
    """Sequences by id, which any function takes as its ``sequences``.

    >>> mendov.chain.sample([[0, 1], [1, 0]], 5, start="2")
    {'1': '21212'}
    """

    def __init__(self, *records: Any) -> None:
        dict.__init__(self, *records)
        Result.__init__(self)


def _shown(cell: object) -> str:
    if isinstance(cell, tuple):
        return ",".join(map(_shown, cell))
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell)
