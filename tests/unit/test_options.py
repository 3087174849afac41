"""The one table of options, against all that is derived from it or written beside it."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from slurmlab.app.action import options_on_page
from slurmlab.cluster.options import OPTIONS, PYTEST_OPTIONS
from slurmlab.cluster.variables import Variables
from slurmlab.core.paths import ROOT

ACTIONS = sorted(it.stem for it in (ROOT / "plugins" / "action").glob("*.py"))
ROLES = sorted(it.name for it in (ROOT / "roles").iterdir())


def doc(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_the_docs_tables_have_every_variable_and_no_other():
    cells = re.findall(r"(?m)^\| (`lab_[^|]*)\|", doc("usage") + doc("twins"))

    assert set(re.findall(r"lab_\w+", " ".join(cells))) == set(OPTIONS)


def test_the_docs_name_pytests_options_and_ini_keys():
    flags = {it.flag for it in PYTEST_OPTIONS} | {"--lab-shuffle"}
    in_ini = {it.variable for it in PYTEST_OPTIONS if it.in_pytest.startswith("ini")}

    assert set(re.findall(r"--lab-[a-z-]+", doc("usage"))) == flags
    assert in_ini <= set(re.findall(r"lab_\w+", doc("fixture")))


def test_every_option_has_its_reader():
    assert all(hasattr(Variables, it.name) for it in OPTIONS.values())


def test_ansible_doc_shows_each_action_with_the_arguments_that_it_validates():
    argv = [sys.executable, "-m", "ansible.cli.doc", "--json", *ACTIONS]
    done = subprocess.run(argv, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    pages = {name.rpartition(".")[2]: it for name, it in json.loads(done.stdout).items()}

    assert sorted(pages) == ACTIONS
    for action, page in pages.items():
        own, shared = options_on_page(action)
        assert set(page["doc"].get("options", ())) == {*own, *shared}
        (example,) = yaml.safe_load(page["examples"])
        assert set(example[action] or ()) <= {*own, *shared}


@pytest.mark.parametrize("role", ROLES)
def test_a_roles_defaults_are_those_of_its_argument_spec(role):
    defaults, specs = (
        yaml.safe_load((ROOT / "roles" / role / it).read_text())
        for it in ("defaults/main.yml", "meta/argument_specs.yml")
    )
    options = {
        k: it for e in specs["argument_specs"].values() for k, it in e.get("options", {}).items()
    }

    assert set(defaults) == {name for name, it in options.items() if not it.get("required")}
