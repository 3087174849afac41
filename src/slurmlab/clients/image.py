"""Lays a client over the lab's image."""

from pathlib import Path

from slurmlab.clients.description import Client
from slurmlab.core.paths import ROOT, user_cache
from slurmlab.core.processes import Say
from slurmlab.images.layers import Layer, PythonDoesNotFit
from slurmlab.images.trees import read_tree

RECIPE = ROOT / "roles" / "client" / "files"
INSIDE = Path(__file__).with_name("inside")


def client_image(lab_tag: str, client: Client, say: Say) -> tuple[str, bool]:
    """Return the tag of the client's image, and whether it had to be built."""
    files = read_tree(RECIPE) | read_tree(INSIDE) | {"python": client.python.encode()}
    layer = Layer("client", lab_tag, client.packages, files)
    # So that each of a run's labs need not find it out again.
    misfit = user_cache() / "misfits" / layer.digest
    if misfit.exists():
        raise PythonDoesNotFit(misfit.read_text(encoding="utf-8"))
    try:
        return layer.tag, layer.make(say)
    except PythonDoesNotFit as error:
        misfit.parent.mkdir(parents=True, exist_ok=True)
        misfit.write_text(str(error), encoding="utf-8")
        raise
