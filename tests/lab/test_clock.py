"""The clock that moves, on real Slurm."""

import re

import pytest
from driver import BIN, CHECKS, docker, run

TIME_TRAVEL = CHECKS / "time_travel.py"
OLDER = ("20.11", "22.05", "24.11")


def clock(lab, *words):
    return run(BIN / "slurmlab", "clock", f"--name={lab.name}", *words)


@pytest.mark.parametrize(
    "version", ["26.05", *(pytest.param(it, marks=pytest.mark.slow) for it in OLDER)]
)
def test_checks_move_the_clock(lab, version):
    lab.play("lab", slurm=version, checks=TIME_TRAVEL)

    result = lab.result()
    assert (result["clock"], lab.checks("skipped")) == ("movable", {})
    (limit,) = (it for it in result["checks"] if "two_days" in it["id"])
    jumps = [it["detail"] for it in limit["timeline"] if it["state"] == "clock"]
    assert jumps == ["the clock jumps by 1 day, 23:00:00", "the clock jumps by 2:00:00"]
    assert jumps[0] in (lab.reports / "report.html").read_text()


def test_the_command_moves_it_until_a_reset_and_a_real_one_stays(lab):
    lab.play("up")
    assert "0:00:00 ahead" in clock(lab).text
    assert "2 days, 12:00:00 ahead" in clock(lab, "+2d12h").text
    assert "not a time" in clock(lab, "+90").text

    lab.refused("scenario", slurm_conf={"SelectType": "select/none"})
    assert "2 days, 12:00:00 ahead" in clock(lab).text
    lab.play("scenario", scenario="sched-builtin")
    assert "(0:00:00 ahead" in clock(lab).text

    lab.play("scenario", clock="real")
    refused = clock(lab, "+1h")
    assert (refused.returncode, "lab_clock=real" in refused.text) == (2, True)
    assert "clock.so" not in lab.shell("cat /proc/self/maps").text
    lab.pytest(TIME_TRAVEL, "-k", "two_days or short_time")
    assert lab.result()["clock"] == "real"
    assert list(lab.checks("passed")) == ["test_a_short_time_passes_under_either_clock"]
    (reason,) = lab.checks("skipped").values()
    assert "it needs 1 day, 23:00:00 to pass" in reason


@pytest.mark.slow
def test_a_base_that_can_have_no_library_gets_the_real_clock(lab, newest, tmp_path, forget_images):
    no_compiler = "Package: gcc\\nPin: release *\\nPin-Priority: -1\\n"
    (tmp_path / "Dockerfile").write_text(
        f"FROM {newest.base}\nRUN printf '{no_compiler}' >/etc/apt/preferences\n"
    )
    docker("build", "--force-rm", "--tag", lab.name, tmp_path)
    forget_images(lab.name)

    said = lab.play("lab", base=lab.name, scenarios="array-purged").text

    (tag,) = re.findall(r"Building (\S+)", said)
    forget_images(tag)
    forget_images(tag.replace(":", "-clock:"))
    assert lab.result()["clock"] == "real"
    assert "This lab has the real clock" in said


@pytest.mark.slow
def test_a_thousand_jumps_harm_nothing(lab):
    lab.play("lab", {"JUMPS": "1000"}, checks=TIME_TRAVEL, pytest_args="-k random_jumps")

    (check,) = lab.result()["checks"]
    assert sum(it["state"] == "clock" for it in check["timeline"]) == 1000


@pytest.mark.slow
def test_the_suite_finds_the_same_under_both_clocks(new_lab):
    movable, real = new_lab(), new_lab()
    movable.play("lab", parallel=3)
    real.play("lab", parallel=3, clock="real")

    done = run(BIN / "slurmlab", "diff", movable.reports, real.reports)

    assert done.returncode == 0, done.stdout
    assert real.checks("skipped") == movable.checks("skipped")


@pytest.mark.slow
def test_a_projects_own_fixture_of_that_name_stays_its_own(lab):
    fixture = "import pytest\n@pytest.fixture\ndef clock():\n    return 7\n"
    check = "def test_it(slurm, clock):\n    assert clock == 7\n"

    lab.play("lab", checks=lab.scenario("mine", {"conftest.py": fixture, "test_it.py": check}))

    assert list(lab.checks("passed")) == ["test_it"]
