"""query_server.py SOCKET OPENER... answers the queries of `slurmlab commands` through open shells.

A `docker exec` takes several times as long as squeue does. The server starts with the first query,
and ends when none has come for a while, or when its lab's folder has gone.
"""

import contextlib
import marshal
import os
import shlex
import socketserver
import sys
from pathlib import Path

import filelock

from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import LabError
from slurmlab.core.pool import Pool
from slurmlab.scenarios.hosts import LOGIN

IDLE_SECONDS = 60
QUERY_SECONDS = 3600


class Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 128
    timeout = 1

    def __init__(self, name: str, opener: list[str]) -> None:
        super().__init__(name, Query)
        # Names of jobs need not be UTF-8, and must reach the caller as they are.
        self.pool, self.opener = Pool("surrogateescape"), tuple(opener)
        self.asked_at = HOST_CLOCK.now()


class Query(socketserver.StreamRequestHandler):
    server: Server

    def handle(self) -> None:
        self.server.asked_at = HOST_CLOCK.now()
        folder, variables, name, words = marshal.loads(self.rfile.read())
        # The script goes in by standard input, since `ps` would show the variables otherwise.
        lines = [f"export {key}={shlex.quote(value)}" for key, value in variables.items()]
        lines += [f"cd {shlex.quote(folder)} && exec {shlex.join([name, *words])} </dev/null"]
        script = os.fsencode("\n".join(lines))
        # With no answer, the client takes the usual way, which says what is wrong.
        with contextlib.suppress(LabError, OSError):
            done = self.server.pool.run(LOGIN, self.server.opener, "exec sh", script, QUERY_SECONDS)
            streams = (it.encode(errors="surrogateescape") for it in (done.stdout, done.stderr))
            self.wfile.write(marshal.dumps((done.status, *streams)))


def serve(address: Path, opener: list[str]) -> None:
    # The caller's Ctrl-C is not meant for this process, and its open pipes must be able to end.
    os.setsid()
    os.closerange(3, 1024)
    os.chdir(address.parent)
    with contextlib.suppress(filelock.Timeout), filelock.FileLock(f"{address}.lock", timeout=0):
        address.unlink(missing_ok=True)
        with Server(address.name, opener) as server:
            server.pool.connect(LOGIN, server.opener)
            while address.exists() and HOST_CLOCK.now() - server.asked_at < IDLE_SECONDS:
                server.handle_request()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2:])
