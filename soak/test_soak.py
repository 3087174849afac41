"""Looks for flakes: many full runs, a busy host, and runs that are cut short."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from driver import Driver, OtherCheckout, docker, run, wait_until

from slurmlab.images.engine import room_for_labs

RUNS = [*["26.05"] * 6, *["24.11", "22.05", "20.11"] * 2]
SHORT = {"scenarios": "plain,sched-dependency", "parallel": 2, "pytest_args": "-k plain_job"}


def tally(lab):
    outcomes = Counter(it["outcome"] for it in lab.result()["checks"])
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())


@pytest.fixture(scope="module")
def short_seconds(tmp_path_factory):
    lab = Driver(tmp_path_factory.mktemp("short") / "lab")
    # The first run may have to build the image.
    lab.play("lab", **SHORT)
    began = time.monotonic()
    lab.play("lab", **SHORT)
    return time.monotonic() - began


def interrupt_a_run(lab, number, seconds):
    """Returns the moment. It is an earlier one if the run had got to its end by then."""
    for moment in (seconds * share for share in (1, 0.85, 0.7, 0.5)):
        process = lab.start("lab", **SHORT)
        try:
            assert process.wait(moment) == 0
        except subprocess.TimeoutExpired:
            process.send_signal(number)
            if process.wait(120):
                return moment
    pytest.fail(f"{number.name} ended no run")


@pytest.mark.parametrize(("seed", "version"), list(enumerate(RUNS, 1)))
def test_a_full_run_passes(lab, seed, version):
    lab.attempt("lab", slurm=version, parallel=room_for_labs(), pytest_args=f"--lab-shuffle={seed}")

    print(tally(lab))
    assert lab.result()["verdict"] == "passed", (lab.checks("failed"), lab.checks("inconclusive"))
    assert lab.leftovers() == []


@pytest.mark.parametrize("seed", range(101, 105))
def test_no_check_fails_on_a_busy_host(lab, seed):
    with contextlib.ExitStack() as stack:
        for _ in range(os.cpu_count()):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(spinner.kill)
        lab.attempt("lab", parallel=room_for_labs(), pytest_args=f"--lab-shuffle={seed}")

    print(tally(lab), *lab.checks("inconclusive"))
    assert lab.checks("failed") == {}
    assert lab.checks("passed")
    assert lab.leftovers() == []


@pytest.mark.parametrize("seed", range(20))
def test_the_run_after_an_interrupted_one_works(lab, seed, short_seconds):
    number = signal.SIGKILL if seed % 2 else signal.SIGINT
    moment = interrupt_a_run(lab, number, random.Random(seed).uniform(0, short_seconds))
    print(f"{number.name} after {moment:.1f} of {short_seconds:.1f} s")

    lab.play("lab", **SHORT)

    lab.play("down")
    assert lab.leftovers() == []


def test_a_killed_container_costs_one_check(lab):
    chosen = {"scenarios": "sched-time-limit,plain", "pytest_args": "-k 'time_limit or spans'"}
    process = lab.start("lab", clock="real", **chosen)
    squeue = ("docker", "exec", f"{lab.name}-login", "squeue", "-ht", "R", "-o", "%l")
    wait_until(lambda: run(*squeue).text == "1:00", "the check's job")

    docker("kill", f"{lab.name}-ctl")

    process.wait()
    (reason,) = lab.checks("inconclusive").values()
    assert "the container of ctl" in reason
    assert "test_step_spans_two_nodes" in lab.checks("passed")


def test_two_runs_at_once_share_an_image_that_is_still_being_built(lab, tmp_path):
    checkout, other = OtherCheckout(tmp_path / "checkout"), Driver(tmp_path / "other")
    checkout.edit("roles/image/files/prepare-host", "set -euo", f"# {lab.name}\nset -euo")

    with ThreadPoolExecutor() as pool:
        outputs = list(pool.map(lambda it: checkout.play(it, "lab", **SHORT).text, (lab, other)))

    assert sorted("Waiting for another run" in it for it in outputs) == [False, True]
    assert lab.leftovers() == other.leftovers() == []
    docker("rmi", lab.result()["image"]["tag"])
