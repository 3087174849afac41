"""A pytest plugin that finds the slips by which a check would pass unchecked, or never run."""

import ast
import sys
import warnings
from collections.abc import Generator, Iterator
from functools import cache
from pathlib import Path

import pytest

from slurmlab.checking import markers
from slurmlab.errors import InputError
from slurmlab.scenarios import catalog

# Each says that a check, or a part of one, is not judged as its author meant.
WARNINGS_ABOUT_A_CHECK = (
    pytest.PytestCollectionWarning,
    pytest.PytestUnhandledThreadExceptionWarning,
    pytest.PytestUnknownMarkWarning,
)
OUR_MARKERS = ("scenario", "portable")


class Slips:
    def __init__(self, config: pytest.Config) -> None:
        self._files: list[Path] = []
        self._misnamed: list[str] = []
        for warning in WARNINGS_ABOUT_A_CHECK:
            config.addinivalue_line("filterwarnings", f"error::pytest.{warning.__name__}")

    def pytest_collect_file(self, file_path: Path) -> None:
        if file_path.suffix == ".py":
            self._files.append(file_path)

    def pytest_pycollect_makeitem(
        self, collector: pytest.Module | pytest.Class, name: str, obj: object
    ) -> None:
        is_marked = callable(obj) and any(it.name in OUR_MARKERS for it in _own_markers(obj))
        if is_marked and not (collector.istestfunction(obj, name) or isinstance(obj, type)):
            self._misnamed.append(
                f"{collector.path}: {name} has a check's marker, but pytest runs only functions "
                f"named test_*. Rename it to test_{name}."
            )

    def never_run(self, folders: list[Path]) -> list[str]:
        """Name the checks that pytest passed over, in the files it read and in these folders."""
        loaded = {getattr(it, "__file__", None) for it in list(sys.modules.values())}
        return self._misnamed + [
            f"{file} holds checks, but in a folder pytest reads only files named test_*.py. "
            "Rename it, or name the file itself."
            for file in dict.fromkeys(self._files)
            if any(map(file.is_relative_to, folders)) and str(file) not in loaded
            if any(it.name.startswith("test") for scope in _scopes(file) for it in scope)
        ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if slip := markers.mistake_in(item) or _slip_in_arguments(item) or _slip_in_source(item):
            raise InputError(slip)

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self) -> Generator[None, object, object]:
        """A check's own `filterwarnings("ignore")` must not make `return False` pass."""
        with warnings.catch_warnings(action="error", category=pytest.PytestReturnNotNoneWarning):
            return (yield)


def _own_markers(function: object) -> list[pytest.Mark]:
    found = getattr(function, "__dict__", {}).get("pytestmark", [])
    return found if isinstance(found, list) else [found]


def _slip_in_arguments(item: pytest.Item) -> str:
    if sys.flags.optimize:
        return "Python runs with -O or PYTHONOPTIMIZE, which turns `assert` off. Run it without."
    if "_testinfra_host" in getattr(item, "fixturenames", ()):
        return "testinfra's `host` is this machine, not the lab. Use `hosts`."
    callspec = getattr(item, "callspec", None)
    parameters = callspec.params if callspec else {}
    patterns = markers.scenario_patterns(item)
    if markers.are_several(patterns) and "lab_scenario" not in parameters:
        return "the marker of a pytest.param takes one scenario. Put several on the function."
    if not patterns and str(parameters.get("scenario")) in catalog.shipped():
        return "a parameter does not choose the scenario. Use pytest.mark.scenario."
    return ""


def _slip_in_source(item: pytest.Item) -> str:
    """pytest warns of such an assertion only when it has not cached the file."""
    name = getattr(item, "originalname", "")
    for scope in _scopes(item.path) if item.path.suffix == ".py" else ():
        own = [it for it in scope if it.name == name]
        if len(own) > 1:
            return f"{name} is defined twice, so the one in line {own[0].lineno} never runs"
        for node in (it for function in own for it in ast.walk(function)):
            if isinstance(node, ast.Assert) and _is_always_true(node.test):
                return f"the assertion in line {node.lineno} is always true. Remove its brackets."
    return ""


def _is_always_true(test: ast.expr) -> bool:
    return isinstance(test, ast.GeneratorExp) or (isinstance(test, ast.Tuple) and bool(test.elts))


@cache
def _scopes(file: Path) -> list[list[ast.FunctionDef]]:
    """Return the functions of the module, and those of each of its classes."""

    def functions(body: list[ast.stmt]) -> Iterator[list[ast.FunctionDef]]:
        yield [it for it in body if isinstance(it, ast.FunctionDef)]
        for statement in body:
            if isinstance(statement, ast.ClassDef):
                yield from functions(statement.body)

    try:
        return list(functions(ast.parse(file.read_bytes()).body))
    except (SyntaxError, ValueError):
        return []  # pytest reports it if it is a file of checks.
