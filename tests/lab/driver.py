"""Drives a lab as a user would: through playbooks, pytest and the slurmlab command."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

from slurmlab.core.clock import Deadline
from slurmlab.core.paths import ROOT, project_cache

BIN = Path(sys.executable).parent
CHECKS = Path(__file__).with_name("checks")


def run(*argv, cwd=ROOT, env=None, check=False, **options):
    """Standard error is merged into `stdout`, and `text` is that on one line."""
    done = subprocess.run(
        list(map(str, argv)),
        **{"stdin": subprocess.DEVNULL} if "input" not in options else {},
        **options,
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=3600,
    )
    done.text = " ".join(done.stdout.split())
    assert not (check and done.returncode), done.stdout[-6000:]
    return done


def docker(*argv):
    return run("docker", *argv, check=True).stdout.strip()


def copy_of_checkout(folder):
    """What a clone would hold if all was committed."""
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "reports", "dist")

    def ignored(parent, names):
        return unwanted(parent, names) | ({"twins"} if Path(parent) == ROOT else set())

    return Path(shutil.copytree(ROOT, folder, ignore=ignored))


def download_packages(image, folder, *packages):
    """From the image's own mirror, for its suite."""
    script = 'apt-get -qq update && mkdir /debs && cd /debs && apt-get -qq download "$@"'
    name = f"test-download-{secrets.token_hex(3)}"
    try:
        docker("run", "--name", name, "--network=host", image, "sh", "-c", script, "sh", *packages)
        docker("cp", f"{name}:/debs", folder)
    finally:
        run("docker", "rm", "--force", name)
    return folder


def wait_until(condition, what):
    assert any(condition() for _ in Deadline(600)), f"gave up waiting for {what}"


class Driver:
    def __init__(self, folder):
        self.name = f"test-{secrets.token_hex(3)}"
        self.folder = folder
        self.reports = folder / "reports"
        self._started = []
        folder.mkdir()

    def argv(self, playbook, variables):
        path = "lab.yml" if playbook == "lab" else f"playbooks/{playbook}.yml"
        given = {f"lab_{key}": value for key, value in variables.items()}
        given = {"lab_name": self.name, "lab_report_dir": self.reports} | given
        if playbook == "lab":
            # The tests already run side by side.
            given.setdefault("lab_parallel", 1)
        return [BIN / "ansible-playbook", path, "-e", json.dumps(given, default=str)]

    def attempt(self, playbook, env=None, **variables):
        return run(*self.argv(playbook, variables), env=env)

    def play(self, playbook, env=None, **variables):
        return run(*self.argv(playbook, variables), env=env, check=True)

    def refused(self, playbook, env=None, **variables):
        done = self.attempt(playbook, env, **variables)
        assert done.returncode, f"{playbook}.yml succeeded:\n{done.stdout[-3000:]}"
        return done.text

    def start(self, playbook, output=subprocess.DEVNULL, env=None, **variables):
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        argv = self.argv(playbook, variables)
        self._started.append(subprocess.Popen(argv, cwd=ROOT, env=env, **streams))
        return self._started[-1]

    def pytest(self, *options):
        mine = (f"--lab-name={self.name}", f"--lab-report-dir={self.reports}")
        return run(BIN / "pytest", "-p", "no:cacheprovider", *mine, *options)

    def command(self, verb, *options, **more):
        return run(BIN / "slurmlab", verb, f"--name={self.name}", *options, **more)

    def shell(self, script, host="login", user="alice", check=True):
        options = (f"--name={self.name}", f"--host={host}", f"--user={user}")
        return run(BIN / "slurmlab", "shell", *options, "--", "sh", "-c", script, check=check)

    def result(self, subfolder=""):
        return json.loads((self.reports / subfolder / "result.json").read_text())

    def checks(self, outcome):
        """The reasons of the checks with this outcome, by name."""
        found = (it for it in self.result()["checks"] if it["outcome"] == outcome)
        return {it["id"].partition("::")[2]: it["reason"] for it in found}

    def scenario(self, name, files=None, copy=False):
        folder = self.folder / name
        if copy:
            shutil.copytree(ROOT / "scenarios" / name, folder)
        folder.mkdir(exist_ok=True)
        for file, text in (files or {}).items():
            (folder / file).write_bytes(text.encode())
        return folder

    def containers(self):
        return sorted(docker("ps", "-aq", f"--filter=name=^{self.name}-").split())

    def leftovers(self):
        by_name = f"--filter=name={self.name}"
        others = (docker(kind, "ls", "-q", by_name).split() for kind in ("volume", "network"))
        return [*self.containers(), *(name for names in others for name in names)]

    def remove(self):
        for process in self._started:
            process.kill()
            process.wait()
        if self.leftovers():
            self.play("down")


class OtherCheckout:
    def __init__(self, folder):
        self.path = copy_of_checkout(folder)
        (folder / ".cache").mkdir()
        for binary in project_cache().glob("docker-compose"):
            shutil.copy(binary, folder / ".cache")

    def edit(self, name, pattern, new):
        text, count = re.subn(pattern, new, (self.path / name).read_text())
        assert count == 1
        (self.path / name).write_text(text)

    def play(self, lab, playbook, **variables):
        env = {"PYTHONPATH": str(self.path / "src")}
        return run(*lab.argv(playbook, variables), cwd=self.path, env=env, check=True)
