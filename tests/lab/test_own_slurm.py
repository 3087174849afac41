"""A user's own Slurm, in each form that lab_slurm takes. Debian's packages play the part."""

import re
import secrets

import pytest
from driver import docker, download_packages, run

pytestmark = pytest.mark.slow

TOPICS = "requeue-*,preempt-*,array-*"
PACKAGES = (
    *("slurmctld", "slurmd", "slurmdbd", "slurm-client"),
    *("slurm-wlm-basic-plugins", "slurm-wlm-mysql-plugin"),
)


@pytest.fixture
def debs(newest, tmp_path):
    return download_packages(newest.base, tmp_path / "debs", *PACKAGES)


@pytest.fixture
def tree(debs, tmp_path):
    if run("sh", "-c", "command -v dpkg-deb").returncode:
        pytest.skip("this host has no dpkg-deb to unpack packages with")
    for package in debs.iterdir():
        run("dpkg-deb", "-x", package, tmp_path / "my slurm", check=True)
    return tmp_path / "my slurm"


@pytest.fixture
def passes(lab, forget_images):
    def check(source):
        done = lab.attempt("lab", slurm=source, scenarios=TOPICS)
        for tag in re.findall(r"Building (\S+)", done.stdout):
            forget_images(tag)
        assert done.returncode == 0, done.stdout[-6000:]
        assert not lab.checks("skipped")
        assert lab.result()["image"]["digest"] == docker(
            "inspect", "--format={{.Id}}", lab.result()["image"]["tag"]
        )
        return lab.result()

    return check


def in_image(result, *command):
    return docker("run", "--rm", "--network=none", result["image"]["tag"], *command)


def test_a_debian_suite(passes):
    assert "sid" in in_image(passes("debian:sid"), "sh", "-c", "grep -rs . /etc/apt/sources*")


def test_a_folder_of_packages(passes, debs, tmp_path):
    # A rebuild of the same version, which apt could mistake for the mirror's.
    (package,) = debs.glob("slurmd_*.deb")
    run("dpkg-deb", "--raw-extract", package, tmp_path / "patched", check=True)
    (tmp_path / "patched/usr/share/patched").write_text("by the site")
    run("dpkg-deb", "--root-owner-group", "--build", tmp_path / "patched", package, check=True)

    assert in_image(passes(f"debs:{debs}"), "cat", "/usr/share/patched") == "by the site"


def test_a_folder_that_lacks_a_package_is_not_filled_up_from_the_mirror(lab, debs):
    next(debs.glob("slurm-wlm-basic-plugins_*.deb")).unlink()

    said = lab.refused("up", slurm=f"debs:{debs}")

    assert "the folder lacks the package slurm-wlm-basic-plugins" in said


def test_an_installed_tree(passes, tree):
    result = passes(f"prefix:{tree}")

    assert in_image(result, "readlink", "-f", "/usr/local/bin/slurmctld").startswith(f"{tree}/")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("accounting_storage_mysql.so", "lacks the plugin accounting_storage_mysql.so"),
        ("libslurmfull.so", "lacks the library libslurmfull.so"),
    ],
    ids=["plugin", "library"],
)
def test_a_tree_that_lacks_a_part_is_refused(lab, tree, file, message):
    next(tree.rglob(file)).unlink()

    assert message in lab.refused("up", slurm=f"prefix:{tree}")


@pytest.fixture
def site_image(newest, tmp_path, forget_images):
    """Its slurmd is marked, and it has no job_submit/lua."""
    name = f"test-site-{secrets.token_hex(3)}:1"
    (tmp_path / "Dockerfile").write_text(
        f"FROM {newest.base}\n"
        "RUN apt-get -qq update && apt-get -qq install --no-install-recommends "
        f"{' '.join(PACKAGES)} && printf site >>/usr/sbin/slurmd "
        "&& rm /usr/lib/*/slurm-wlm/job_submit_lua.so\n"
        "USER nobody\n"
    )
    docker("build", "--force-rm", "--network=host", "--tag", name, tmp_path)
    forget_images(name)
    return name


def test_an_image_that_has_slurm(site_image, passes, lab):
    result = passes(f"image:{site_image}")

    assert in_image(result, "tail", "-c", "4", "/usr/sbin/slurmd") == "site"
    lab.refused("lab", slurm=f"image:{site_image}", scenarios="lua-submit")
    assert all("should have job_submit/lua" in it for it in lab.checks("inconclusive").values())
    assert lab.result()["verdict"] == "inconclusive"
