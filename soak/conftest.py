"""`make soak`. What has passed on this very source is not run again, so a soak can resume."""

import hashlib
import sys

import pytest

from slurmlab.paths import ROOT, project_cache

sys.path.insert(0, str(ROOT / "tests" / "lab"))
from driver import Driver

SOURCES = ("playbooks", "plugins", "roles", "scenarios", "src", "verify")


def ledger():
    files = [path for name in SOURCES for path in (ROOT / name).rglob("*") if path.is_file()]
    files += [ROOT / "lab.yml", ROOT / "docker-compose.yml"]
    content = b"".join(path.read_bytes() for path in sorted(files) if path.suffix != ".pyc")
    return project_cache() / f"soak-{hashlib.sha256(content).hexdigest()[:12]}"


LEDGER = ledger()


def pytest_collection_modifyitems(config, items):
    passed = LEDGER.read_text().splitlines() if LEDGER.exists() else []
    config.hook.pytest_deselected(items=[it for it in items if it.nodeid in passed])
    items[:] = [it for it in items if it.nodeid not in passed]


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed:
        LEDGER.parent.mkdir(exist_ok=True)
        with LEDGER.open("a") as file:
            print(report.nodeid, file=file)


@pytest.fixture
def lab(tmp_path):
    driver = Driver(tmp_path / "lab")
    yield driver
    driver.remove()
