import json

import pytest

from slurmlab.cluster.sources import parse_source
from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import InputError
from slurmlab.images.build import check_version
from slurmlab.images.context import BuildContext
from slurmlab.slurm.releases import Release


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"lab_node": 3}, "unknown variable 'lab_node'. Did you mean lab_nodes?"),
        ({"lab_scenarios": ","}, "has an empty entry"),
        ({"lab_scenarios": ["plain", None]}, "has an empty entry"),
        ({"lab_checks": "verify,"}, "write no blank after a comma"),
        ({"lab_mounts": "/tmp,"}, "write no blank after a comma"),
        ({"lab_slurm": "22.05,"}, "write no blank after a comma"),
        ({"lab_scenarios": []}, "lab_scenarios is given, but names nothing"),
        ({"lab_scenarios": None}, "lab_scenarios is given, but names nothing"),
        ({"lab_checks": " "}, "lab_checks is given, but names nothing"),
        ({"lab_name": ""}, "lab_name is given, but names nothing"),
        ({"lab_slurm_conf": None}, "lab_slurm_conf is given, but names nothing"),
        ({"lab_slurm_conf": False}, "expected lines of 'key: value'"),
        ({"lab_slurm": "23.02"}, "Known: 20.11, 22.05, 24.11, 26.05"),
        ({"lab_slurm": "22.05,26.05"}, "only matrix.yml"),
        ({"lab_slurm": "prefix:/usr"}, "a folder of its own"),
        ({"lab_slurm": "debs:/"}, "holds no .deb file"),
        ({"lab_name": "My Lab"}, "can't name a Compose project"),
        ({"lab_nodes": 0}, "from 1 to 256"),
        ({"lab_keep": "maybe"}, "true or false"),
        ({"lab_expect": "next"}, "lab_expect: 'next' is not a Slurm release"),
        ({"lab_checks": "nowhere"}, "does not exist"),
        ({"lab_slurm_conf": "nowhere.yml"}, "No such file"),
        ({"lab_scenario": "plain"}, "Choose with lab_scenarios"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(InputError, match=message):
        Variables(given).check("lab")


@pytest.mark.parametrize("playbook", ["client", "matrix"])
@pytest.mark.parametrize("variable", ["lab_checks", "lab_expect", "lab_pytest_args"])
def test_the_client_kit_refuses_what_would_not_change_its_verdict(playbook, variable):
    with pytest.raises(InputError, match=rf"client\.yml does not use {variable}"):
        Variables({"lab_client": "mine", variable: "x"}).check(playbook)


def test_one_file_of_variables_serves_up_run_and_down():
    variables = Variables({"lab_checks": "verify", "lab_slurm": "22.05"})
    for playbook in ("up", "lab", "down"):
        variables.check(playbook)
    assert variables.unused("lab") == []
    assert variables.unused("up") == ["up.yml does not use lab_checks: it checks nothing."]
    assert "the lab keeps its image" in variables.unused("scenario")[1]


@pytest.mark.parametrize("nothing", ["", [], None])
def test_a_matrix_of_no_versions_is_not_one_of_all(nothing):
    with pytest.raises(InputError, match="names nothing"):
        Variables({"lab_slurm": nothing}).check("matrix")


def test_a_path_with_a_comma_is_one_entry(tmp_path):
    folder = tmp_path / "a,b"
    folder.mkdir()
    (folder / "slurm.deb").touch()
    for form in (lambda it: [it], lambda it: json.dumps([it]), str):
        given = dict.fromkeys(("lab_checks", "lab_mounts", "lab_scenarios"), form(str(folder)))
        variables = Variables(given | {"lab_slurm": form(f"debs:{folder}")})
        assert variables.checks == variables.mounts == [folder]
        assert variables.scenarios == [str(folder)]
        assert variables.slurm.location == str(folder)


def test_commas_part_checks_but_not_a_checks_parameters():
    one, two = "verify/test_lua.py::test_a[x,y]", "verify/test_lua.py::test_b"
    assert len(Variables({"lab_checks": one}).checks) == 1
    assert len(Variables({"lab_checks": f"{two},{two}"}).checks) == 2


@pytest.mark.parametrize("written", [["--gres=a,b", "--x11"], "--gres=a,b,--x11"])
def test_an_option_of_a_twins_job_may_hold_a_comma(written):
    assert Variables({"lab_site_job": written}).site_job == {"gres": "a,b", "x11": True}


def test_aliases_that_ansible_has_parsed_are_refused_before_they_are_copied_out():
    doubled = ["x"]
    for _ in range(60):
        doubled = [doubled, doubled]
    for value in (doubled, ["x" * 500_000] * 90_000):
        for given in ({"lab_slurm_conf": {"Licenses": value}}, {"lab_scenarios": value}):
            with pytest.raises(InputError, match="with its aliases, more than the limit"):
                Variables(given).check("lab")


def test_versions_may_be_unquoted():
    assert list(Variables({"lab_slurm": [20.11, "22.05"]}).slurms) == ["20.11", "22.05"]
    assert Variables({"lab_expect": 26.11}).expect == Release(26, 11)


def test_the_matrix_loses_no_slurm_whose_name_is_taken():
    images = ["image:a/x", "image:x-3", "image:b/x"]
    assert list(map(str, Variables({"lab_slurm": images}).slurms.values())) == images


def test_the_matrix_runs_every_known_version_by_default():
    sources = Variables({}).slurms
    assert list(sources) == ["20.11", "22.05", "24.11", "26.05"]
    assert sources["26.05"].is_default


def test_settings_come_from_a_mapping_a_file_or_a_line(tmp_path):
    (tmp_path / "mine.yml").write_text("preemptexempttime: 1:30:00\n")
    for value in (
        {"PreemptExemptTime": "1:30:00"},
        str(tmp_path / "mine.yml"),
        "{PreemptExemptTime: 1:30:00}",
    ):
        assert Variables({"lab_slurm_conf": value}).slurm_conf == {"PreemptExemptTime": "1:30:00"}


@pytest.mark.parametrize("version", ["26.11.0-0rc1", "26.11.0~pre1", "26.11.3"])
def test_a_pre_release_is_held_to_its_release(version):
    assert Release.parse(version).pick({"20.11": "old", "26.11": "new"}) == "new"


def test_a_version_asked_for_by_number_must_be_the_one_installed():
    with pytest.raises(InputError, match=r"asked for 26\.05, but .* gave Slurm 26\.11\.1"):
        check_version(parse_source("26.05"), "26.11.1", print)


def test_the_default_follows_its_suite_forwards_only():
    said = []
    check_version(parse_source(""), "26.11.1", said.append)
    assert "Running Slurm 26.11.1" in said[0]
    with pytest.raises(InputError):
        check_version(parse_source(""), "22.05.8", said.append)


@pytest.mark.parametrize(("kind", "name"), [("debs", "slurmd.deb"), ("prefix", "sbin/slurmctld")])
def test_one_changed_byte_changes_an_images_inputs(tmp_path, kind, name):
    file = tmp_path / name
    file.parent.mkdir(exist_ok=True)
    digests = []
    for content in ("a", "b", "a"):
        file.write_text(content)
        digests.append(BuildContext(parse_source(f"{kind}:{tmp_path}")).digest())
    assert digests[0] == digests[2] != digests[1]
