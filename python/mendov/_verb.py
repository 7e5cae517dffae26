"""Running a verb. Its options are declared in Rust, and its function's keywords follow from those."""

import functools
import inspect
import keyword
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

from . import _inputs, _native
from ._results import InputWarning, Picture, Records, Result, Table

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R", bound=Result)


def keyword_of(option: str) -> str:
    return option + "_" * keyword.iskeyword(option)


@functools.cache
def options_of(verb: str) -> dict[str, "_native.Description"]:
    """By their keywords."""
    return {keyword_of(option["name"]): option for option in _native.describe(verb)}


def _default(option: "_native.Description") -> object:
    """As the signature shows it. None leaves any option at its default too."""
    text, kind = option["default"], option["kind"]
    if kind in ("switch", "output") and option["name"] != "output":
        return False
    if text is None or option["is_list"] or kind not in ("whole", "number", "choice"):
        return None
    return text if kind == "choice" else float(text) if kind == "number" else int(float(text))


def _help(name: str, option: "_native.Description") -> str:
    """An option's entry in a docstring. Its help was written for the command, so this adds what to give."""
    if option["kind"] == "choice":
        name += ": " + " or ".join(map(repr, option["details"]))
    elif option["kind"] == "output":
        name += ": a path" if name == "output" else ": True or a path"
    return f"{name}\n    {option['help']}\n"


def keywords(verb: str, without: str = "") -> Callable[[F], F]:
    """Turns a function's ``**options`` into those of the verb, in its signature and its help.

    Options that the function names itself, or that are in `without`, are left out.
    """

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        own = [parameter for parameter in signature.parameters.values() if parameter.name != "options"]
        taken = {*without.split(), *signature.parameters}
        added = {name: it for name, it in options_of(verb).items() if it["is_keyword"] and name not in taken}
        allowed = {*added, *(parameter.name for parameter in own)}

        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            if unknown := options.keys() - allowed:
                raise TypeError(f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}")
            return function(*arguments, **options)

        kind = inspect.Parameter.KEYWORD_ONLY
        own += [inspect.Parameter(name, kind, default=_default(option)) for name, option in added.items()]
        helps = "".join(_help(name, option) for name, option in added.items())
        prose, mark, examples = inspect.cleandoc(function.__doc__ or "").partition(">>>")
        checked.__doc__ = f"{prose}{helps}\n{mark}{examples}"
        checked.__annotations__ = {
            name: it for name, it in function.__annotations__.items() if name != "options"
        }
        vars(checked).update(__signature__=signature.replace(parameters=own), keywords=added)
        return cast(F, checked)

    return decorate


def warn(messages: Iterable[str]) -> None:
    """Points at the first frame outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("mendov."):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=level)


def values(verb: str, arguments: Mapping[str, object]) -> dict[str, object]:
    """Arguments as the extension takes them. None leaves an option at its default."""
    options = options_of(verb)
    return {
        options[name]["name"]: _inputs.plain(name, value, options[name]["kind"])
        for name, value in arguments.items()
        if value is not None
    }


def _table(columns: list[tuple[str, Any]]) -> Table:
    table = Table(columns)
    if len(table) < len(columns):
        names = [name for name, _ in columns]
        raise ValueError(
            f"two columns would be named {max(names, key=names.count)!r}; rename that state or label"
        )
    return table


def _records(pairs: list[tuple[str, str]]) -> Records:
    records = Records(pairs)
    if len(records) < len(pairs):
        raise ValueError("two sequences have one id; give each its own, or give an output file")
    return records


_USUAL: dict[str, Callable[[Any], Any]] = {
    "table": _table,
    "records": _records,
    "picture": Picture,
    "text": str,
}


def run(
    verb: str,
    kind: type[R],
    arguments: Mapping[str, object],
    **makers: Callable[[Any], object],
) -> R:
    """Runs the verb, and returns a `kind`, which is empty if the result went to a file.

    Tables, sequences, pictures and texts become what they should. For any other result, `makers` has a
    function under the name of its option.
    """
    output = arguments.get("output")
    if output is not None:
        output = _inputs.path_of(cast(_inputs.FilePath, output))
    outcome = _native.run(verb, values(verb, {**arguments, "output": True if output is None else output}))
    wanted = {"output", *(name for name, value in arguments.items() if value is True)}
    made: dict[str, Any] = {
        name: (makers.get(name) or _USUAL[its_kind])(value)
        for name, (its_kind, value) in outcome["results"]
        if name in wanted
    }
    result = cast(R, made.pop("output")) if "output" in made else kind()
    result.summary, result.warnings = outcome["summary"], outcome["warnings"]
    result.picture, result.extras, result.figures = made.pop("plot", None), made, dict(outcome["figures"])
    warn(result.warnings)
    return result
