"""The plugin in a project that has slurmlab installed, in tests that do not use the lab."""

import pytest

NO_LAB = """
import sys
def no_lab():
    return not {"ansible", "docker", "slurmlab.lab"} & sys.modules.keys()
"""


def test_a_project_that_uses_no_lab_pays_nothing(pytester):
    pytester.makepyfile(f"{NO_LAB}\ndef test_it(): assert no_lab()")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    assert not (pytester.path / "reports").exists()


@pytest.mark.parametrize("home", ["conftest", "their_plugin"])
def test_a_projects_own_fixtures_markers_and_parameters_are_left_alone(pytester, home):
    theirs = """
        import pytest
        @pytest.fixture(scope="session", params=["a", "b"])
        def hosts(request): return request.param
        @pytest.fixture
        def admin(): return "theirs"
        @pytest.fixture(scope="session")
        def inventory(hosts): return [hosts]
    """
    tests = """
import pytest
def test_hosts(inventory, admin): assert inventory in (["a"], ["b"]) and admin == "theirs"
@pytest.mark.parametrize("scenario", [1, 2])
def test_parameter(scenario): assert no_lab()
@pytest.mark.scenario("log-in", "log-out", weight=3)
def test_marker(admin): assert no_lab()
"""
    pytester.makepyfile(**{home: theirs}, test_it=NO_LAB + tests)
    pytester.syspathinsert()
    options = ["-p", home] if home != "conftest" else []

    pytester.runpytest_subprocess(*options).assert_outcomes(passed=5)


def test_a_fixture_that_a_project_lacks_starts_no_lab(pytester):
    tests = "def test_a(admin): pass\ndef test_b(scenario): pass\ndef test_c(): assert no_lab()"
    pytester.makepyfile(NO_LAB + tests)

    done = pytester.runpytest_subprocess()

    done.assert_outcomes(errors=2, passed=1)
    done.stdout.fnmatch_lines(["*fixture 'admin' not found*"])
