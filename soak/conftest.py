"""`make soak`. What has passed on this very source is not run again, so a soak can resume."""

import hashlib
import signal
import sys

import pytest

from slurmlab.core.paths import ROOT, project_cache

sys.path.insert(0, str(ROOT / "tests" / "lab"))
from driver import Driver

FOLDERS = "inventory playbooks plugins requirements roles scenarios soak src verify"
FILES = "ansible.cfg docker-compose.yml lab.yml pyproject.toml tests/lab/driver.py"
IS_DONE = pytest.StashKey[bool]()


def ledger():
    files = [it for name in FOLDERS.split() for it in (ROOT / name).rglob("*") if it.is_file()]
    files += [ROOT / name for name in FILES.split()]
    content = b"".join(path.read_bytes() for path in sorted(files) if path.suffix != ".pyc")
    return project_cache() / f"soak-{hashlib.sha256(content).hexdigest()[:12]}"


FILE_LIST = ledger()


def recorded():
    """What each test that has passed had to say, by its id."""
    lines = FILE_LIST.read_text().splitlines() if FILE_LIST.exists() else []
    return dict(line.split("\t") for line in lines)


def pytest_configure():
    # A shell's background job ignores SIGINT, and the runs to be interrupted would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    passed = recorded()
    config.stash[IS_DONE] = bool(items) and all(it.nodeid in passed for it in items)
    config.hook.pytest_deselected(items=[it for it in items if it.nodeid in passed])
    items[:] = [it for it in items if it.nodeid not in passed]


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed:
        FILE_LIST.parent.mkdir(exist_ok=True)
        with FILE_LIST.open("a") as file:
            print(report.nodeid, " ".join(report.capstdout.split()), sep="\t", file=file)


def pytest_sessionfinish(session, exitstatus):
    is_done = session.config.stash.get(IS_DONE, False)
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and is_done:
        session.exitstatus = pytest.ExitCode.OK


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section(f"passed on this source, as {FILE_LIST} records")
    for test, words in recorded().items():
        terminalreporter.write_line(f"{test.partition('::')[2]} {words}")


@pytest.fixture
def lab(tmp_path):
    driver = Driver(tmp_path / "lab")
    yield driver
    driver.remove()
