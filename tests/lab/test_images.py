"""Where base images come from, and when an image is built."""

import dataclasses
import http.server
import re
import secrets
import shutil
import threading
import urllib.error
import urllib.request

import pytest
from driver import docker, wait_until

from slurmlab.cluster.sources import parse_source
from slurmlab.core.errors import LabError
from slurmlab.images import apt, context
from slurmlab.images.base import base_image
from slurmlab.images.build import lab_image, slurm_version

REGISTRY_CONFIG = """
version: 0.1
storage: {filesystem: {rootdirectory: /tmp/registry}}
http: {addr: ':5000'}
"""


@pytest.fixture
def registry(newest, tmp_path, forget_images):
    """Debian's docker-registry in a container, reached on loopback."""
    name = f"test-registry-{secrets.token_hex(3)}"
    (tmp_path / "config.yml").write_text(REGISTRY_CONFIG)
    (tmp_path / "Dockerfile").write_text(
        f"FROM {newest.base}\n"
        "RUN apt-get -qq update && cd /tmp && apt-get -qq download docker-registry "
        "&& dpkg-deb -x docker-registry*.deb /opt\n"
        "COPY config.yml /\n"
    )
    docker("build", "--force-rm", "--network=host", "--tag", name, tmp_path)
    forget_images(name)
    serve = ("/opt/usr/bin/docker-registry", "serve", "/config.yml")
    docker("run", "--detach", "--name", name, "--publish=127.0.0.1::5000", name, *serve)
    try:
        wait_until(lambda: "listening on" in docker("logs", name), "the registry")
        yield docker("port", name, "5000")
    finally:
        docker("rm", "--force", name)


def test_a_base_is_pulled_from_a_registry(lab, newest, registry, forget_images):
    reference = f"{registry}/debian:mine"
    docker("tag", newest.base, reference)
    docker("push", reference)
    docker("rmi", reference)
    forget_images(reference)

    assert f"Pulling {reference}" in lab.play("up", base=reference).text
    lab.shell("srun true")
    assert "Pulling" not in lab.play("up", base=reference).text
    assert "see lab_base" in lab.refused("up", base=f"{registry}/debian:absent")


def test_whoever_is_not_root_on_debian_gets_the_official_image(monkeypatch):
    monkeypatch.setattr(apt, "is_root_on_debian", lambda: False)
    monkeypatch.setattr("slurmlab.images.base.pulled", lambda reference, say: reference)

    assert base_image(parse_source("22.05"), "", print) == "debian:bookworm"


def test_an_image_is_built_again_only_when_an_input_changes(
    newest, tmp_path, monkeypatch, forget_images
):
    recipe = shutil.copytree(context.RECIPE, tmp_path / "recipe")
    monkeypatch.setattr(context, "RECIPE", recipe)
    source = parse_source("")
    assert lab_image(source, "", print) == dataclasses.replace(newest, built=False)

    (recipe / "bin" / "lab-extra").write_text(secrets.token_hex())
    changed = lab_image(source, "", print)
    forget_images(changed.tag)
    assert changed.built
    assert changed.tag != newest.tag

    with (recipe / "Dockerfile").open("a") as dockerfile:
        dockerfile.write("RUN echo on purpose && false\n")
    said = []
    with pytest.raises(LabError, match="on purpose"):
        lab_image(source, "", said.append)
    assert docker("images", "--quiet", said[0].split()[1]) == ""


@pytest.mark.slow
def test_a_number_is_checked_against_what_got_installed(lab, newest, forget_images):
    said = lab.refused("up", slurm="22.05", base=newest.base)
    for tag in re.findall(r"Building (\S+)", said):
        forget_images(tag)

    assert (
        f"asked for 22.05, but the base image's packages gave Slurm {slurm_version(newest.tag)}"
        in said
    )
    assert lab.leftovers() == []


@pytest.mark.slow
def test_a_default_suite_that_has_moved_on_runs_under_its_real_version(
    lab, checkout, newest, forget_images
):
    only_an_older_entry = 'packaged:\n  "25.05": {suite: forky}\n'
    checkout.edit("src/slurmlab/data/releases.yml", r"packaged:\n(  .*\n)+", only_an_older_entry)
    real = slurm_version(newest.tag)

    said = checkout.play(lab, "matrix", pytest_args="-k test_daemons_listen").text

    result = lab.result(real[:5])
    forget_images(result["image"]["tag"])
    assert (result["slurm"], result["verdict"]) == (real, "passed")
    assert f"has moved on from Slurm 25.05. Running Slurm {real}" in said


@pytest.fixture
def mirror():
    """On loopback: /archive hands on the host's own mirror, and every other path is gone."""
    if not apt.can_bootstrap():
        pytest.skip("bootstrapping needs root on Debian, with mmdebstrap")
    upstream = apt.mirror()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                if not self.path.startswith("/archive/"):
                    return self.send_error(404)
                with urllib.request.urlopen(
                    upstream + self.path.removeprefix("/archive/")
                ) as reply:
                    body = reply.read()
            except urllib.error.HTTPError as error:
                return self.send_error(error.code)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.slow
def test_an_archive_serves_once_the_suite_is_gone(mirror, monkeypatch, tmp_path, forget_images):
    monkeypatch.setattr(apt, "mirror", lambda: f"{mirror}/debian")
    source = parse_source("20.11")
    before = docker("images", "--quiet", "slurmlab-base:bullseye-*")
    with pytest.raises(LabError, match="Bootstrapping Debian bullseye failed"):
        base_image(source, "", print)
    assert docker("images", "--quiet", "slurmlab-base:bullseye-*") == before

    archived = dataclasses.replace(source, archive=f"{mirror}/archive")
    bootstrapped = base_image(archived, "", print)
    forget_images(bootstrapped)

    # As a pulled image would be: its own sources name the mirror that has dropped the suite.
    stale = f"test-stale-{secrets.token_hex(3)}"
    (tmp_path / "Dockerfile").write_text(
        f"FROM {bootstrapped}\nRUN echo 'deb {mirror}/debian bullseye main' >/etc/apt/sources.list"
    )
    docker("build", "--force-rm", "--tag", stale, tmp_path)
    forget_images(stale)
    image = lab_image(archived, stale, print)
    forget_images(image.tag)
    assert slurm_version(image.tag).startswith("20.11.")
