"""A pytest plugin that finds the slips by which a check would pass unchecked, or never run."""

import inspect
import sys
import warnings
from collections.abc import Generator
from pathlib import Path
from unittest import TestCase

import pytest

from slurmlab.core.errors import InputError
from slurmlab.pytest_plugin import markers, source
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
        # Each one's file, its name, a name that pytest would take, and whether it has our marker.
        self._passed_over: list[tuple[Path, str, str, bool]] = []
        for warning in WARNINGS_ABOUT_A_CHECK:
            config.addinivalue_line("filterwarnings", f"error::pytest.{warning.__name__}")

    def pytest_collect_file(self, file_path: Path) -> None:
        if file_path.suffix == ".py":
            self._files.append(file_path)

    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> None:
        """Note the checks in build/ and dist/, which pytest does not enter by default."""
        if collection_path.name in ("build", "dist") and not config.getoption("ignore"):
            self._files += collection_path.rglob("test_*.py")

    def pytest_pycollect_makeitem(
        self, collector: pytest.Module | pytest.Class, name: str, obj: object
    ) -> None:
        if not (inspect.isfunction(obj) or inspect.isclass(obj)):
            return
        is_own = isinstance(collector, pytest.Class) or obj.__module__ == collector.obj.__name__
        is_collected = collector.istestfunction(obj, name) or collector.istestclass(obj, name)
        if is_collected or not is_own or name.startswith("_"):
            return
        if inspect.isclass(obj):
            has_checks = any(map(collector.funcnamefilter, vars(obj)))
            is_meant, better = has_checks and not issubclass(obj, TestCase), f"Test{name}"
        else:
            # A method may be called as an attribute.
            is_plain = isinstance(collector, pytest.Module)
            is_meant = is_plain and "slurm" in inspect.signature(obj).parameters
            better = f"test_{name}"
        is_marked = inspect.isfunction(obj) and any(
            it.name in OUR_MARKERS for it in _own_markers(obj)
        )
        if is_marked or is_meant:
            self._passed_over.append((collector.path, name, better, is_marked))

    def never_run(self, folders: list[Path]) -> list[str]:
        """Name the checks that pytest passed over, in the files it read and in these folders."""
        loaded = {getattr(it, "__file__", None) for it in list(sys.modules.values())}
        used = {
            name for file in self._files if str(file) in loaded for name in source.names_used(file)
        }
        misnamed = [
            f"{file}: {name} looks like a check, but pytest passes over that name. "
            f"Rename it to {better}, or to _{name} if it is none."
            for file, name, better, is_marked in self._passed_over
            if is_marked or name not in used
        ]
        return misnamed + [
            f"{file} holds checks, but in a folder pytest reads only files named test_*.py, "
            "and none in build/ or dist/. Rename it, name the file itself, or use --ignore."
            for file in dict.fromkeys(self._files)
            if any(map(file.is_relative_to, folders)) and str(file) not in loaded
            if source.holds_checks(file)
        ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        slip = markers.mistake_in(item) or _slip_in_arguments(item)
        if slip := slip or source.slip_in(item.path, getattr(item, "originalname", "")):
            raise InputError(slip)

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self) -> Generator[None, object, object]:
        """Make `return False` an error, even in a check that ignores warnings."""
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
