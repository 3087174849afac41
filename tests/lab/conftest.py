"""Tests on real labs. Each has a name of its own, and removes what it started."""

import pytest
from driver import Driver, OtherCheckout, run

from slurmlab.cluster.sources import parse_source
from slurmlab.images.build import lab_image

# These are checks for a rehearsal to run, and no tests.
collect_ignore = ["sabotage"]


@pytest.fixture
def new_lab(tmp_path):
    labs = []

    def make():
        labs.append(Driver(tmp_path / f"lab{len(labs)}"))
        return labs[-1]

    yield make
    for lab in labs:
        lab.remove()


@pytest.fixture
def lab(new_lab):
    return new_lab()


def pytest_collection_modifyitems(items):
    # The longest start first, so that the others run beside them.
    items.sort(key=lambda item: item.path.name != "test_suite.py")


@pytest.fixture
def checkout(tmp_path, lab):
    """A second checkout to edit. `lab` is removed from there too."""
    other = OtherCheckout(tmp_path / "checkout")
    yield other
    other.play(lab, "down")


@pytest.fixture(scope="session")
def newest():
    """The image of the default Slurm, with its `tag` and its `base`."""
    return lab_image(parse_source(""), "", print)


@pytest.fixture(scope="session")
def forget_images():
    """Takes the tags of images that only this test has a use for.

    They go at the very end, since a removal can take a cached layer from under another build.
    """
    tags = []
    yield tags.append
    for tag in reversed(tags):
        run("docker", "rmi", tag)
