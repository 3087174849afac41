"""query_client.py SOCKET SERVER FOLDER [--env=NAME...] SCRIPT [WORD...] runs a query.

It hands the query to query_server.py. If none answers, it starts SERVER for the next query, and
has SCRIPT take the usual way. It starts for each query, so it imports as little as it can.
"""

# ruff: noqa: PTH119, PTH120
import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys


def ask(address: str, request: bytes) -> tuple[int, bytes, bytes]:
    # The whole path may be longer than a socket's can be.
    here = os.open(".", os.O_RDONLY)
    os.chdir(os.path.dirname(address))
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(os.path.basename(address))
    finally:
        os.fchdir(here)
    connection.sendall(request)
    connection.shutdown(_socket.SHUT_WR)
    answer: tuple[int, bytes, bytes] = marshal.loads(
        b"".join(iter(lambda: connection.recv(1 << 20), b""))
    )
    return answer


def main() -> None:
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    if _signal.getsignal(_signal.SIGINT) != _signal.SIG_IGN:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    address, server, folder, *rest = sys.argv[1:]
    names = []
    while rest[0].startswith("--env="):
        names.append(rest.pop(0).removeprefix("--env="))
    script, *words = rest
    variables = {name: os.environ[name] for name in names if name in os.environ}
    request = marshal.dumps((folder, variables, os.path.basename(script), words))
    try:
        status, stdout, stderr = ask(address, request)
    except (OSError, EOFError):
        os.system(f"{server} </dev/null >/dev/null 2>&1 &")
        os.execve(script, rest, {**os.environ, "_SLURMLAB_DIRECT": "yes"})
    try:
        for stream, content in ((sys.stderr, stderr), (sys.stdout, stdout)):
            if stream:
                stream.buffer.write(content)
                stream.flush()
    except OSError as error:
        os.write(2, f"{os.path.basename(script)}: {error.strerror}\n".encode())
        status = status or 1
    os._exit(status)


if __name__ == "__main__":
    main()
