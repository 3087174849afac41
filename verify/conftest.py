import pytest

from slurmlab.checking.plugin import give_verdict


def pytest_configure(config: pytest.Config) -> None:
    give_verdict(config)
