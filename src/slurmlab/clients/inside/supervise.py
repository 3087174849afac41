"""supervise.py NOTES COMMAND... runs a client, keeps the end of its output, and notes its exit."""

import os
import select
import subprocess
import sys
import time
from pathlib import Path

MAX_OUTPUT_BYTES = 200_000
SECONDS_BETWEEN_SAVES = 0.2
# More than a pipe holds, so that one read empties it.
READ_BYTES = 1 << 20


class Stream:
    """A pipe, of which a file keeps the last bytes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reader, self.writer = os.pipe()
        # The client may open it again, as /dev/stderr.
        os.fchmod(self.writer, 0o666)
        self._tail = bytearray()
        self._is_saved = False
        self.is_open = True

    def fileno(self) -> int:
        return self._reader

    def read(self) -> None:
        chunk = os.read(self._reader, READ_BYTES)
        self.is_open, self._is_saved = bool(chunk), False
        self._tail += chunk
        del self._tail[:-MAX_OUTPUT_BYTES]

    def save(self) -> None:
        if not self._is_saved:
            draft = self._path.with_suffix(".new")
            draft.write_bytes(self._tail)
            draft.replace(self._path)
        self._is_saved = True


def note(notes: Path, words: str) -> None:
    with (notes / "events").open("a") as events:
        events.write(f"{time.time():.6f} {words}\n")


def main() -> None:
    notes = Path(sys.argv[1])
    streams = stdout, stderr = Stream(notes / "stdout"), Stream(notes / "stderr")
    note(notes, "launch")
    client = subprocess.Popen(
        sys.argv[2:], stdin=subprocess.DEVNULL, stdout=stdout.writer, stderr=stderr.writer
    )
    for stream in streams:
        os.close(stream.writer)
    saved_at, is_running = 0.0, True
    # What the client started may outlive it, and go on printing.
    while is_running or stdout.is_open or stderr.is_open:
        has_ended = is_running and client.poll() is not None
        still_open = [it for it in streams if it.is_open]
        pause = 0 if has_ended else 0.05 if still_open else 0.005
        for stream in select.select(still_open, [], [], pause)[0]:
            stream.read()
        if has_ended or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            stdout.save()
            stderr.save()
            saved_at = time.monotonic()
        if has_ended:
            is_running, status = False, client.returncode
            note(notes, f"exit {status if status >= 0 else 128 - status}")
    stdout.save()
    stderr.save()


if __name__ == "__main__":
    main()
