"""Which checks a run takes, and in what order. Collecting them needs no Docker."""

import pytest

CHECKS = """
import pytest
@pytest.mark.scenario("requeue-exit")
def test_a(slurm): pass
def test_plain(slurm): pass
@pytest.mark.scenario("requeue-prolog*", "requeue-exit")
def test_b(slurm): pass
@pytest.mark.scenario("fault-node")
def test_slow(slurm): pass
"""


@pytest.fixture
def collect(pytester):
    pytester.makepyfile(test_it=CHECKS)

    def names(*options):
        done = pytester.runpytest_subprocess("--co", "-q", "--lab-report-dir=out", *options)
        return [it.partition("::")[2] for it in done.outlines if "::" in it]

    return names


def test_checks_are_grouped_by_scenario_with_the_longest_first(collect):
    assert collect() == [
        "test_slow",
        "test_a",
        "test_b[requeue-exit]",
        "test_plain",
        "test_b[requeue-prolog]",
        "test_b[requeue-prolog-held]",
    ]


def test_only_the_chosen_scenarios_are_kept(collect):
    assert collect("--lab-scenarios=plain,*-held") == ["test_plain", "test_b[requeue-prolog-held]"]


def test_a_shuffle_is_the_same_for_one_seed_and_keeps_the_groups(collect):
    order = collect("--lab-shuffle=1")

    assert order == collect("--lab-shuffle=1") != collect()
    assert abs(order.index("test_a") - order.index("test_b[requeue-exit]")) == 1
