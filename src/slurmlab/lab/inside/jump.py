"""jump.py SECONDS RESTS PATIENCE moves the lab's clock, and returns once slurmctld has caught up.

It runs on the controller's host. With 0 seconds it only lets slurmctld finish what it has begun.
RESTS is how often its main loop sleeps between two turns.
"""

# ruff: noqa: PTH123, PTH208
import mmap
import os
import signal
import socket
import sys
import time

OFFSET_FILE = "/var/lib/lab-clock/offset"
PID_FILE = "/run/slurm/slurmctld.pid"
NUDGES = "/run/slurm/lab-nudges"
# After a reply, an agent's watchdog rests once more, and so does the thread that books it.
RESTS_AFTER_A_REPLY = 3
# States in /proc/net. A UDP socket that waits for the resolver is ESTABLISHED too.
ESTABLISHED, CALLING, ARRIVING, UNCONNECTED, LISTENING = "01", "02", "03", "07", "0A"
# The flags of a Unix socket that only listens.
ACCEPTS = "00010000"
# A living host's kernel takes a call at once, however busy it is.
ANSWER_SECONDS = 0.25


def read(path: str) -> str:
    """Return a file's text, or an empty one if it has gone, as a thread's does when it ends."""
    try:
        with open(path, encoding="ascii", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, ProcessLookupError):
        return ""


class Controller:
    def __init__(self, patience: float) -> None:
        self._pid = int(read(PID_FILE) or 0)
        self._patience = patience
        self._began = time.monotonic()
        self._calling_since: dict[str, float] = {}
        try:
            # The connections to slurmdbd stay open, whether or not they carry a message.
            self._database = socket.inet_aton(socket.gethostbyname("db"))[::-1].hex().upper()
        except OSError:
            self._database = "none"

    def threads(self) -> dict[str, tuple[str, int]]:
        """Return each thread's state, and how often it has gone to sleep."""
        if not read(f"/proc/{self._pid}/comm").startswith("slurmctld"):
            return {}
        found = {}
        for thread in os.listdir(f"/proc/{self._pid}/task"):
            if status := read(f"/proc/{self._pid}/task/{thread}/status"):
                sleeps = status.partition("\nvoluntary_ctxt_switches:")[2].split()[0]
                found[thread] = (status.partition("State:\t")[2][0], int(sleeps))
        return found

    def is_talking(self, also_to_the_dead: bool = True) -> bool:
        """Return whether a message is under way, also one to munged or to the resolver."""
        for table in ("tcp", "tcp6", "udp", "udp6"):
            for row in read(f"/proc/net/{table}").splitlines()[1:]:
                _, _, peer, state, _, _, _, _, _, inode, *_ = row.split()
                if state == CALLING and not also_to_the_dead:
                    since = self._calling_since.setdefault(inode, time.monotonic())
                    if time.monotonic() - since > ANSWER_SECONDS:
                        continue
                is_held = inode != "0" and state not in (LISTENING, UNCONNECTED)
                is_open = is_held or state in (ESTABLISHED, ARRIVING)
                if is_open and not peer.partition(":")[0].endswith(self._database):
                    return True
        sockets = map(str.split, read("/proc/net/unix").splitlines())
        return any("/munge.socket" in it[-1] and it[3] != ACCEPTS for it in sockets)

    def pause(self, goal: str) -> None:
        if (elapsed := time.monotonic() - self._began) > self._patience:
            sys.exit(f"timed out after {self._patience:.0f} s waiting for slurmctld {goal}")
        time.sleep(min(0.003 + elapsed / 40, 0.05))

    def await_sleep(self) -> dict[str, tuple[str, int]]:
        """Wait until no thread has run between two readings, and return the last."""
        while True:
            threads = self.threads()
            if all(state in "SZ" for state, _ in threads.values()) and threads == self.threads():
                return threads
            self.pause("to finish its work")

    def nudge(self, times: int) -> None:
        """End the short rests of its loops, and let them work until they rest again."""
        for _ in range(times):
            if not self.await_sleep():
                return
            try:
                pipe = os.open(NUDGES, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:
                sys.exit("slurmctld runs without the clock's library, so it can't be woken")
            os.write(pipe, b"!")
            os.close(pipe)

    def catch_up(self, rests: int) -> None:
        # A purge needs a second turn if backfill was busy during the first.
        self.nudge(2 * (rests + 1))
        while self.await_sleep() and self.is_talking(also_to_the_dead=False):
            self.pause("to get its answers")
        self.nudge(RESTS_AFTER_A_REPLY)
        self.await_sleep()

    def jump(self, seconds: int) -> None:
        """Move the clock at an instant when no message could time out, and no credential expire."""
        # The replies to a ping are booked only once the call to a dead node has been given up.
        # If that came after the jump, a living node would look dead, or a dead one alive.
        quiet_rests = RESTS_AFTER_A_REPLY - 1
        while self.await_sleep():
            self.nudge(1)
            threads = self.await_sleep()
            quiet_rests = 0 if self.is_talking() else quiet_rests + 1
            if (
                threads
                and quiet_rests >= RESTS_AFTER_A_REPLY
                and self._jump_if_still(threads, seconds)
            ):
                return
            self.pause("to have no message under way")
        move(seconds)

    def _jump_if_still(self, before: dict[str, tuple[str, int]], seconds: int) -> bool:
        # If this process ended here, slurmctld would stay stopped.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        os.kill(self._pid, signal.SIGSTOP)
        try:
            while any(state not in "TZ" for state, _ in self.threads().values()):
                self.pause("to stand still")
            now = self.threads()
            # Being stopped counts as one sleep. Any other shows that it has begun something.
            is_still = now.keys() == before.keys() and all(
                now[it][1] <= before[it][1] + 1 for it in now
            )
            if is_still := is_still and not self.is_talking():
                move(seconds)
            return is_still
        finally:
            os.kill(self._pid, signal.SIGCONT)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def move(seconds: int) -> None:
    with open(OFFSET_FILE, "r+b") as file:
        # One store into memory, so that no process can read half of the new number.
        memoryview(mmap.mmap(file.fileno(), 0)).cast("q")[0] += seconds
    print("moved", flush=True)


def main() -> None:
    seconds, rests, patience = map(int, sys.argv[1:])
    controller = Controller(patience)
    if seconds:
        controller.jump(seconds)
    controller.catch_up(rests)


if __name__ == "__main__":
    main()
