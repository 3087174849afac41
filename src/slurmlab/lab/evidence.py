"""What is kept of a check that did not pass."""

import contextlib
import io
import tarfile
from collections.abc import Iterator

import docker.errors

from slurmlab.core.errors import LabError
from slurmlab.images.engine import engine
from slurmlab.lab.cluster import Lab
from slurmlab.lab.daemons import LOG_DIR
from slurmlab.scenarios.hosts import CONTROLLER, LOGIN
from slurmlab.scenarios.spec import CONFIG_DIR

MAX_BYTES_OF_A_FILE = 1024 * 1024
QUERY_SECONDS = 5
QUERIES = {
    "jobs.txt": "scontrol --all --details show job",
    "nodes.txt": "scontrol --all show node",
    "partitions.txt": "scontrol --all show partition",
    "show-config.txt": "scontrol show config",
    "accounting.txt": "sacct -aDPS 1970-01-02 -o JobID,JobName,State,ExitCode,NodeList,Start,End",
    "job-output.txt": "tail -n 100 /lab/check-*/job-*/output /dev/null",
}


def gather(lab: Lab) -> Iterator[tuple[str, bytes]]:
    """Yield the files that can still be had, but never the munge key or slurmdbd.conf."""
    for name, folder in (("logs", LOG_DIR), ("config", CONFIG_DIR)):
        with contextlib.suppress(LabError, docker.errors.DockerException):
            yield from ((f"{name}/{path}", content) for path, content in _files(lab, folder))
    for name, query in QUERIES.items():
        with contextlib.suppress(LabError):
            # A daemon that is down would be tried again and again.
            done = lab.shell(LOGIN).run(f"timeout {QUERY_SECONDS} {query} || echo status $?")
            yield name, done.output.encode() + b"\n"


def _files(lab: Lab, folder: str) -> Iterator[tuple[str, bytes]]:
    """Yield a folder's files through the engine, which can read a stopped container too."""
    chunks, _ = engine().api.get_archive(lab.member(CONTROLLER).id, folder)
    with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
        for entry in archive:
            if entry.isfile() and entry.size and (file := archive.extractfile(entry)):
                yield entry.name.partition("/")[2], file.read()[-MAX_BYTES_OF_A_FILE:]
