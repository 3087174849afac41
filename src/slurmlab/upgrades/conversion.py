"""Converts a site's own accounting database, and counts what is in it before and after.

This happens apart from the lab, in containers that end with this process and take their disk
with them. Only numbers come out: no log is kept, and Slurm's words only where they are known.
"""

import contextlib
import re
import secrets
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

from slurmlab.core.clock import HOST_CLOCK, LONG_WAIT_SECONDS, Deadline
from slurmlab.core.errors import InputError, LabError
from slurmlab.core.processes import Say
from slurmlab.core.shell import Shell
from slurmlab.images.engine import engine
from slurmlab.lab import daemons
from slurmlab.lab.sandbox import BOOT, Sandbox, use_database
from slurmlab.slurm.upgrades import protocol_of, release_of, why_unsupported
from slurmlab.upgrades.dump import HOW_TO_DUMP, Dump, portable
from slurmlab.upgrades.plan import Build

DATA = "/var/lib/lab-mariadb"
MOST_SECONDS = 24 * 3600
# The tables with their indexes, and a copy of the largest while it is rebuilt, for a byte of SQL.
DISK_FOR_A_BYTE = 5
SPARE_DISK = 1 << 30
# What Slurm's guide to accounting recommends. A small machine gives a quarter of its memory.
BUFFER_BYTES = 4 << 30
SETTINGS = """
innodb-file-per-table=1
innodb-buffer-pool-size={buffer}
innodb-log-file-size=256M
innodb-lock-wait-timeout=900
max-allowed-packet=1G
"""
# Each is summed over the tables whose names match.
COUNTS = {
    "jobs": (r".+_job_table", "count(*)"),
    "checksum of the jobs": (
        r".+_job_table",
        "sum(crc32(concat_ws(',', id_job, id_user, state, exit_code, time_submit, time_end)))",
    ),
    "steps": (r".+_step_table", "count(*)"),
    "associations": (r".+_assoc_table", "count(*)"),
    "users": ("user_table", "count(*)"),
    "QOS": ("qos_table", "count(*)"),
    "seconds of usage": (r".+_assoc_usage_(hour|day|month)_table", "sum(alloc_secs)"),
}
# slurmdbd calls each controller whose address it finds here.
FORGET_ADDRESSES = "update cluster_table set control_host = '', control_port = 0, last_port = 0"
# Otherwise it would roll up all the time since the dump was made, which adds usage.
SKIP_ROLLUP = """
delete from {0};
insert into {0} (hourly_rollup, daily_rollup, monthly_rollup) values (@later, @later, @later);
"""
COLUMNS = (
    "select concat(table_name, '.', column_name) from information_schema.columns "
    "where table_schema = database()"
)
# Any other line of slurmdbd's log may hold names from the dump.
KNOWN_WORDS = re.compile(r"Database schema is [a-zA-Z ,]+\.|mysql_query failed: \d+")
BOOT_BESIDE = f"""
{daemons.WRITE_NO_TLS_FILE}
printf '127.0.0.1 ctl db\\n' >>/etc/hosts
install -d -o slurm /var/log/slurm && install -d /etc/munge
head -c 128 /dev/urandom >/etc/munge/munge.key
setsid --fork lab-boot database "$(id -u slurm)" </dev/null >/dev/null 2>&1
until [ -e /run/lab-booted ]; do sleep 0.05; done
"""


def convert(lab: str, dump: Dump, builds: list[Build], say: Say) -> list[dict[str, Any]]:
    """Return the figures of each step, up to the first that Slurm refuses."""
    name = f"{lab}-site-database-{secrets.token_hex(3)}"
    with Sandbox(lab, builds[0].image, name, DATA) as sandbox:
        database = SiteDatabase(sandbox.shell, name, say)
        database.load(dump, builds[0])
        steps: list[dict[str, Any]] = []
        for old, new in pairwise(builds):
            with contextlib.closing(sandbox.beside(new.image)) as shell:
                shell.must(BOOT_BESIDE, timeout=daemons.START_SECONDS)
                steps.append(database.convert(shell, old, new))
            if steps[-1]["refusal"]:
                break
    return steps


class SiteDatabase:
    def __init__(self, shell: Shell, container: str, say: Say) -> None:
        self._shell, self._container, self._say = shell, container, say
        self._loading: dict[str, object] = {}

    def load(self, dump: Dump, first: Build) -> None:
        self._require_disk(dump)
        buffer = min(BUFFER_BYTES, int(engine().info()["MemTotal"]) // 4)
        self._shell.must("cat >>/etc/lab-mariadb.cnf", SETTINGS.format(buffer=buffer).encode())
        self._shell.must(BOOT, timeout=daemons.START_SECONDS)
        daemons.await_database(self._shell)
        # The dump runs as a user who can do nothing outside its own database.
        self._shell.must(["mariadb", "-e", "create database site; create user loader@localhost"])
        self._ask("grant all on site.* to loader@localhost")
        collations = {
            it.encode()
            for it in self._ask("select collation_name from information_schema.collations").split()
        }
        self._feed(dump, [portable(dump.telling, collations)])
        self._require_no_newer(dump, first)
        self._ask("drop table if exists cluster_table, convert_version_table")
        began = HOST_CLOCK.now()
        self._feed(dump, dump.sql(collations))
        self._require_jobs(dump)
        self._loading = {
            "dump_name": dump.path.name,
            "clusters": len(self._tables(r".+_job_table")),
            "dump_bytes": dump.size,
            "load_seconds": round(HOST_CLOCK.now() - began, 1),
        }
        self._prepare()
        self._require_first_takes_it(dump, first)

    def convert(self, shell: Shell, old: Build, new: Build) -> dict[str, Any]:
        """Start the new slurmdbd in that shell, and time it."""
        before, size = self._counts(), self._bytes()
        self._say(f"Slurm {new.version} converts the site's {before['jobs']:,} jobs ...")
        seconds, peak, refusal = self._run_slurmdbd(shell)
        bridge = why_unsupported(old.release, new.release) if refusal else ""
        return {
            "version": new.version,
            "refusal": f"{bridge} {refusal}".strip(),
            "seconds": seconds,
            "before": before,
            "after": {} if refusal else self._counts(),
            "bytes": {"before": size, "peak": max(peak, self._bytes()), "after": self._bytes()},
            **self._loading,
        }

    def _require_disk(self, dump: Dump) -> None:
        free = int(self._shell.must(f"df --output=avail -B1 {DATA}").split()[-1])
        if free < (needed := DISK_FOR_A_BYTE * dump.size + SPARE_DISK):
            raise LabError(
                f"{dump.path} needs about {needed / 1e9:.1f} GB of Docker's disk, which has "
                f"{free / 1e9:.1f} GB free. Nothing was loaded. Make room, or use a larger machine."
            )

    def _require_jobs(self, dump: Dump) -> None:
        """Refuse a dump that leaves out what a conversion spends its time on."""
        tables = set(self._tables(".+"))
        for own in self._tables(r".+_assoc_table"):
            for kind in ("job", "step"):
                if own.replace("_assoc_table`", f"_{kind}_table`") not in tables:
                    raise InputError(
                        f"{dump.path} lacks the {kind} table of a cluster. Was it made with "
                        f"--ignore-table? {HOW_TO_DUMP}"
                    )
        rows = "".join(f"select 1 from {it} limit 1;" for it in self._tables(r".+_job_table"))
        if not self._ask(rows).strip():
            raise InputError(
                f"{dump.path} holds no job, so its conversion would show nothing. {HOW_TO_DUMP}"
            )

    def _require_no_newer(self, dump: Dump, first: Build) -> None:
        newest = self._ask("select max(rpc_version) >> 8 from cluster_table").strip()
        if not newest.isdigit():
            raise InputError(f"{dump.path} has no rows. Was it made with --no-data? {HOW_TO_DUMP}")
        if int(newest) > protocol_of(first.release):
            raise _from_newer(
                dump, first, f"a controller of Slurm {release_of(int(newest))} used it"
            )

    def _require_first_takes_it(self, dump: Dump, first: Build) -> None:
        """Have the old slurmdbd open the database, as it does at the site."""
        self._say(f"Slurm {first.version} opens the site's database ...")
        columns, schema = set(self._ask(COLUMNS).split()), self._schema()
        _, _, refusal = self._run_slurmdbd(self._shell)
        if "newer version" in refusal:
            raise _from_newer(dump, first, refusal)
        if refusal:
            raise InputError(
                f"{dump.path} is not a database of Slurm {first.version}, the first in lab_slurm. "
                f"Begin with the version that the site runs. {refusal}"
            )
        if self._schema() > schema:
            self._say(
                f"The dump is from an older Slurm, so {first.version} has converted it first."
            )
        elif columns - set(self._ask(COLUMNS).split()):
            raise _from_newer(dump, first, "it has columns that this Slurm does not know")

    def _feed(self, dump: Dump, pieces: Iterable[bytes]) -> None:
        client = ["mariadb", "--user=loader", "--binary-mode", "--max-allowed-packet=1G", "site"]
        argv = ["docker", "exec", "--interactive", self._container, *client]
        done, spoke = 0, HOST_CLOCK.now()
        with (
            subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            ) as process,
            ThreadPoolExecutor(1) as reader,
        ):
            assert process.stdin and process.stderr
            complaints = reader.submit(process.stderr.read)
            with contextlib.suppress(BrokenPipeError), process.stdin:
                for piece in pieces:
                    done += process.stdin.write(piece)
                    if HOST_CLOCK.now() - spoke > LONG_WAIT_SECONDS:
                        spoke = HOST_CLOCK.now()
                        self._say(f"Loading the site's database: {done / dump.size:.0%}")
        if process.returncode:
            # The rest of its message may quote the dump.
            found = re.findall(rb"(?m)^ERROR \d+ \(\w+\) at line \d+", complaints.result())
            words = found[-1].decode() if found else f"status {process.returncode}"
            raise InputError(f"{dump.path}: MariaDB can't load it: {words}")

    def _prepare(self) -> None:
        self._ask(FORGET_ADDRESSES)
        rollups = "".join(map(SKIP_ROLLUP.format, self._tables(r".+_last_ran_table")))
        self._ask(f"set @later = unix_timestamp() + {2 * MOST_SECONDS}; {rollups}")
        # The tables that a conversion makes must be comparable with those of the dump.
        collation = self._ask(
            "select table_collation from information_schema.tables "
            "where table_schema = database() and table_name = 'cluster_table'"
        )
        self._ask(f"alter database site collate {collation.strip()}")

    def _run_slurmdbd(self, shell: Shell) -> tuple[float, int, str]:
        """Return how long it took to start, the most disk that was used, and why it did not."""
        shell.must(use_database("site"))
        deadline, peak, spoke = Deadline(MOST_SECONDS, max_pause=0.1), 0, 0.0
        shell.must("lab-daemon start slurmdbd")
        for _ in deadline:
            peak = max(peak, self._bytes())
            if shell.run_short(
                f"grep -qs 'version .* started' {daemons.LOG_DIR}/slurmdbd-*.log"
            ).ok:
                seconds = round(deadline.elapsed, 1)
                shell.must("lab-daemon stop slurmdbd", timeout=MOST_SECONDS)
                return seconds, peak, ""
            if "exited" in (status := shell.must("lab-daemon status slurmdbd")):
                log = shell.must(f"cat {daemons.LOG_DIR}/slurmdbd-*")
                words = " ".join(dict.fromkeys(KNOWN_WORDS.findall(log)))
                words = words or "Its log is withheld, since it may hold names from the dump."
                return round(deadline.elapsed, 1), peak, f"{status.strip()}: {words}"
            if deadline.elapsed - spoke > LONG_WAIT_SECONDS:
                spoke = deadline.elapsed
                self._say(f"  {spoke:.0f} s so far, with {peak / 1e9:.1f} GB on disk")
        raise LabError(f"slurmdbd did not start on the site's database within {MOST_SECONDS} s")

    def _counts(self) -> dict[str, int]:
        counts = {}
        for what, (pattern, total) in COUNTS.items():
            queries = (f"select coalesce({total}, 0) from {it};" for it in self._tables(pattern))
            counts[what] = sum(map(int, self._ask("".join(queries)).split()))
        return counts

    def _tables(self, pattern: str) -> list[str]:
        names = (it for it in self._ask("show tables").splitlines() if re.fullmatch(pattern, it))
        return [f"`{it.replace('`', '``')}`" for it in names]

    def _schema(self) -> int:
        if not self._tables("convert_version_table"):
            return 0
        return int(self._ask("select coalesce(max(version), 0) from convert_version_table"))

    def _bytes(self) -> int:
        # A table that is being rebuilt may go while it is looked at.
        return int(self._shell.run_short(f"du -sB1 {DATA}/site").stdout.split()[0])

    def _ask(self, sql: str) -> str:
        done = self._shell.run("mariadb --binary-mode -N site", sql.encode(), MOST_SECONDS)
        if not done.ok:
            number = re.findall(r"(?m)^ERROR \d+", done.stderr)
            raise InputError(
                f"lab_site_db: its tables are not as Slurm makes them: {' '.join(number)}"
            )
        return done.stdout


def _from_newer(dump: Dump, first: Build, evidence: str) -> InputError:
    return InputError(
        f"{dump.path} is from a newer Slurm than {first.version}, the first in lab_slurm: "
        f"{evidence.rstrip('.')}. Begin with the version that the site runs."
    )
