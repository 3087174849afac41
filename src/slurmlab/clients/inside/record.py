"""record.py EVENTS COMMAND [WORD...] runs COMMAND.real, and notes it with its reply in EVENTS.

It starts for every one of a client's Slurm commands, so it imports as little as it can.
"""

# ruff: noqa: PTH119, PTH123, PTH202
import binascii
import ctypes
import os
import select
import signal
import sys
import time

# Once the file of events is this large, commands are no longer noted.
MAX_EVENT_BYTES = 16 * 1024**2
MAX_TYPED_BYTES = 2000
MAX_REPLY_BYTES = 32_000
CUT = b"\n[...]\n"
# These live as long as their job, and tell one Ctrl-C from two. They are not stood between.
UNWRAPPED = ("salloc", "srun")
FORWARDED = ("HUP", "INT", "QUIT", "ALRM", "TERM", "USR1", "USR2")
PR_SET_PDEATHSIG = 1


def note(events: str, verb: str, detail: object, text: bytes) -> None:
    """Append one line in one write, so that commands that run at once do not mix."""
    words = f"{time.time():.6f} {verb} {os.uname().nodename}-{os.getpid()} {detail} :"
    with open(events, "ab", buffering=0) as file:
        file.write(words.encode() + binascii.b2a_base64(text))


def become_the_command() -> None:
    """Undo what Python did to this process as it started, and run the real command."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as file:
        environment = dict(it.partition(b"=")[::2] for it in file.read().split(b"\0") if it)
    environment.pop(b"LAB_CLOCK", None)
    path, *words = sys.argv[2:]
    os.execve(f"{path}.real", [os.path.basename(path), *words], environment)


def relay(stdout: int, stderr: int) -> bytes:
    """Pass on what the command prints to these pipes, and return its beginning and its end."""
    targets, kept, half = {stderr: 2, stdout: 1}, b"", MAX_REPLY_BYTES // 2
    while targets:
        for pipe in select.select(list(targets), [], [])[0]:
            chunk = os.read(pipe, 1 << 16)
            kept += chunk
            if len(kept) > MAX_REPLY_BYTES:
                kept = kept[:half] + CUT + kept[-half:]
            if not chunk or not write_all(targets[pipe], chunk):
                # If the client has stopped reading, the command gets its SIGPIPE by this.
                os.close(pipe)
                del targets[pipe]
    return kept


def write_all(target: int, chunk: bytes) -> bool:
    try:
        while chunk:
            select.select([], [target], [])
            chunk = chunk[os.write(target, chunk[: select.PIPE_BUF]) :]
    except OSError:
        return False
    return True


def run_and_note(events: str) -> int:
    """Return the command's exit status, or the number of the signal that ended it, negated."""
    # A pipe must not take the place of a stream that the client has closed.
    while os.open(os.devnull, os.O_RDWR) <= 2:
        pass
    stdout = os.pipe()
    # The order of the two streams is what some clients trip over.
    stderr = stdout if os.path.sameopenfile(1, 2) else os.pipe()
    forwarded = [signal.Signals[f"SIG{name}"] for name in FORWARDED]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, forwarded)
    parent, child = os.getpid(), os.fork()
    if not child:
        # SIGKILL can't be forwarded, so the kernel is asked to send it when this parent dies.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
        os.dup2(stdout[1], 1)
        os.dup2(stderr[1], 2)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        become_the_command()
    for number in forwarded:
        signal.signal(number, lambda received, _: os.kill(child, received))
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    for pipe in {stdout[1], stderr[1]}:
        os.close(pipe)
    reply = relay(stdout[0], stderr[0])
    # The child keeps its process id until this one ends, so a late signal hits no other.
    end = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    assert end
    status = end.si_status if end.si_code == os.CLD_EXITED else -end.si_status
    note(events, "end", status, reply)
    signal.pthread_sigmask(signal.SIG_BLOCK, forwarded)
    os.waitpid(child, 0)
    return status


def main() -> None:
    events, path, *words = sys.argv[1:]
    name = os.path.basename(path)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.path.getsize(events) >= MAX_EVENT_BYTES:
        become_the_command()
    note(events, "begin", name, os.fsencode("\0".join(words))[:MAX_TYPED_BYTES])
    if name in UNWRAPPED:
        become_the_command()
    status = run_and_note(events)
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "__main__":
    main()
