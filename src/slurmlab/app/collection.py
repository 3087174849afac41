"""`slurmlab collection`: packs the playbooks, roles and plugins as an Ansible collection."""

import json
import shutil
from importlib.metadata import metadata
from pathlib import Path

from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT, scratch_folder
from slurmlab.core.processes import python_module, stream
from slurmlab.lab.playbooks import COLLECTION

README = """\
# {name}

The playbooks and roles of slurmlab {version}. They need the Python package of the same version,
installed beside Ansible. Its page docs/roles.md shows how to use them.
"""


def build(folder: Path) -> Path:
    """Return the archive's path."""
    about = metadata("slurmlab")
    (namespace, name), version = COLLECTION, about["Version"]
    galaxy = {"namespace": namespace, "name": name, "version": version, "readme": "README.md"}
    described = {"authors": ["slurmlab"], "license": ["MIT"], "description": about["Summary"]}
    with scratch_folder() as scratch:
        top = Path(scratch)
        _lay_out(top)
        (top / "meta").mkdir()
        for file, text in {
            "galaxy.yml": json.dumps(galaxy | described),
            "meta/runtime.yml": 'requires_ansible: ">=2.19"\n',
            "README.md": README.format(name=".".join(COLLECTION), version=version),
            "requirements.txt": f"slurmlab=={version}\n",
        }.items():
            (top / file).write_text(text, encoding="utf-8")
        output: list[str] = []
        words = ["collection", "build", "--force", f"--output-path={folder.absolute()}", scratch]
        if stream([*python_module("ansible.cli.galaxy"), *words], output.append):
            raise LabError("\n".join(["The collection could not be built:", *output[-20:]]))
    return folder / f"{namespace}-{name}-{version}.tar.gz"


def _lay_out(top: Path) -> None:
    # The inventory and the connection work only through the package's own configuration.
    unwanted = shutil.ignore_patterns(
        "__pycache__", ".*", "callback_plugins", "connection", "inventory"
    )
    for part in ("playbooks", "plugins", "roles"):
        shutil.copytree(ROOT / part, top / part, ignore=unwanted)
    shutil.copy(ROOT / "lab.yml", top / "playbooks")
    # Ansible loads no plugin from a role in a collection, but does from beside a playbook.
    guard = ROOT / "roles" / "guard" / "callback_plugins"
    shutil.copytree(guard, top / "playbooks" / guard.name, ignore=unwanted)
    for page in (top / "plugins" / "modules").glob("*.py"):
        text = page.read_text(encoding="utf-8")
        full = text.replace("- lab_options.", f"- {'.'.join(COLLECTION)}.lab_options.")
        page.write_text(full, encoding="utf-8")
