"""Whose a lab is after its checkout was moved or copied, and the names of further labs."""

import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slurmlab.cluster.variables import Variables
from slurmlab.lab import owners
from slurmlab.lab.claims import helper_name


@pytest.fixture
def at(tmp_path, monkeypatch):
    """Gives the module as a new process in that checkout would have it."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))

    def enter(name):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.setattr(owners, "ROOT", tmp_path / name)
        owners._own_token.cache_clear()
        return owners

    yield enter
    owners._own_token.cache_clear()


def test_a_moved_checkout_keeps_its_labs_from_a_new_one_at_its_old_path(at, tmp_path):
    label = at("a").new_label()
    (tmp_path / "a").rename(tmp_path / "b")
    assert at("b").is_ours(label)
    (tmp_path / "b").rename(tmp_path / "c")
    assert at("c").is_ours(label)

    newcomers = at("a").new_label()

    assert at("a").home_of(label) == tmp_path / "c"
    assert not at("c").is_ours(newcomers)


def test_a_link_at_the_old_path_is_no_original(at, tmp_path):
    label = at("a").new_label()
    (tmp_path / "a").rename(tmp_path / "b")
    (tmp_path / "a").symlink_to("b")

    assert at("b").is_ours(label)


def test_a_copy_and_its_original_share_no_lab(at, tmp_path):
    label = at("a").new_label()
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    shutil.copytree(tmp_path / "a", tmp_path / "unused")

    assert not at("copy").is_ours(label)
    copys = at("copy").new_label()
    assert not at("a").is_ours(copys)
    (tmp_path / "a").rename(tmp_path / "b")
    assert not at("copy").is_ours(label)
    assert not at("unused").is_ours(label)
    assert at("b").is_ours(label)


def test_on_another_file_system_it_is_a_move_once_the_original_is_gone(at, tmp_path):
    label = at("a").new_label()
    file = tmp_path / "a" / owners.RECORD
    file.write_text(json.dumps(owners.Record(*json.loads(file.read_text()))._replace(device=-1)))
    for name in ("copy", "moved", "late"):
        shutil.copytree(tmp_path / "a", tmp_path / name)

    assert not at("copy").is_ours(label)
    shutil.rmtree(tmp_path / "a")
    assert at("moved").is_ours(label)
    assert not at("late").is_ours(label)


def test_a_checkout_keeps_its_labs_without_its_cache(at, tmp_path):
    label = at("a").new_label()
    shutil.rmtree(tmp_path / "a/.cache")

    assert at("a").is_ours(label)


def test_a_label_that_is_only_a_path_is_that_checkouts(at, tmp_path):
    assert at("a").is_ours(str(tmp_path / "a"))
    assert not at("b").is_ours(str(tmp_path / "a"))


@pytest.mark.parametrize(
    "references",
    [
        [
            "one.example/first-slurm:24.11.5-rocky9-x86",
            "one.example/other-slurm:24.11.5-rocky9-x86",
        ],
        ["slurm:1.10", "slurm:11.0"],
        ["one/slurm:1", "other/slurm:1"],
    ],
)
def test_images_that_end_alike_get_a_lab_each(references):
    labels = Variables({"lab_slurm": [f"image:{it}" for it in references]}).slurms

    assert len({helper_name("lab", it) for it in labels}) == 2


@settings(derandomize=True)
@given(st.sets(st.text("aA1.-_", min_size=1, max_size=30)))
def test_each_purpose_has_a_valid_name_of_its_own(purposes):
    names = {helper_name("lab", it) for it in purposes}

    assert len(names) == len(purposes)
    assert all(re.fullmatch("lab--[a-z0-9]{1,18}", it) for it in names)


def test_documented_names_stay():
    names = [helper_name("lab", it) for it in ("22.05", "2", "shared")]

    assert names == ["lab--2205", "lab--2", "lab--shared"]
