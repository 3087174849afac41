import pytest

from slurmlab.errors import InputError
from slurmlab.images.build import check_version
from slurmlab.images.context import BuildContext
from slurmlab.images.sources import parse_source
from slurmlab.inputs.variables import Variables
from slurmlab.releases import Release


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"lab_node": 3}, "unknown variable 'lab_node'. Did you mean lab_nodes?"),
        ({"site_target": []}, "unknown variable 'site_target'"),
        ({"lab_slurm": "23.02"}, "Known: 20.11, 22.05, 24.11, 26.05"),
        ({"lab_slurm": "22.05,26.05"}, "only playbooks/matrix.yml"),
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


def test_the_client_kit_refuses_checks_that_it_would_not_run():
    with pytest.raises(InputError, match="Run checks with lab"):
        Variables({"lab_checks": "verify"}).check("client")


def test_versions_may_be_unquoted():
    assert list(Variables({"lab_slurm": [20.11, "22.05"]}).slurms) == ["20.11", "22.05"]
    assert Variables({"lab_expect": 26.11}).expect == Release(26, 11)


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
