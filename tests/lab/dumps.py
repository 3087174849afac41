"""Makes a dump of an accounting database: Slurm's own tables, with as many jobs as are asked for.

`python dumps.py VERSION JOBS FILE` does that for the benchmark.
"""

import secrets
import subprocess
import sys
from pathlib import Path

from slurmlab.cluster.sources import parse_source
from slurmlab.images.build import lab_image, slurm_version
from slurmlab.lab import daemons
from slurmlab.lab.sandbox import BOOT, FOR_SACCTMGR, Sandbox, use_database
from slurmlab.slurm.releases import Release
from slurmlab.slurm.upgrades import protocol_of

# Every name, script and path in the dump holds this word.
PRIVATE = "hushhush"
START = 1_700_000_000
ROWS = f"""
set sql_mode = '';
update cluster_table set control_host = '{{address}}', control_port = 6817, last_port = 6817,
  rpc_version = {{protocol}} << 8;
insert into heron_job_table (job_db_inx, id_job, id_assoc, id_user, id_qos, job_name, account,
  `partition`, nodelist, state, time_submit, time_eligible, time_start, time_end, tres_alloc,
  tres_req, work_dir)
select seq, seq, 3, 5000 + seq % 300, 1, concat('{PRIVATE}-job-', seq), '{PRIVATE}-lab', 'batch',
  concat('cn', seq % 500), 3, {START} + seq, {START} + seq, {START} + seq + 5, {START} + seq + 600,
  '1=4,2=8000,4=1,5=4', '1=4,2=8000,4=1,5=4', concat('/home/{PRIVATE}/run', seq)
from seq_1_to_{{jobs}};
insert into heron_step_table (job_db_inx, id_step, step_name, nodelist, state, time_start, time_end,
  tres_alloc, tres_usage_in_max, tres_usage_in_tot)
select job_db_inx, seq, '{PRIVATE}-step', nodelist, 3, time_start, time_end, tres_alloc,
  '1=590000,2=1048576000,6=20480', '1=590000,2=1048576000,6=20480'
from heron_job_table straight_join seq_0_to_1;
insert into heron_assoc_usage_hour_table (id, id_tres, time_start, alloc_secs)
select 3, 1, {START} - 3600 * seq, 14400 from seq_1_to_100;
"""


def make_dump(version, jobs, path, options="", address="127.0.0.1", then=""):
    """`options` are mysqldump's, and `then` is SQL that changes the database first."""
    image = lab_image(parse_source(version), "", print).tag
    name = f"test-dump-{secrets.token_hex(3)}"
    protocol = protocol_of(Release.parse(slurm_version(image)))
    with Sandbox(name, image, name, "/var/lib/lab-mariadb") as sandbox:
        shell = sandbox.shell
        shell.must("echo innodb-buffer-pool-size=2G >>/etc/lab-mariadb.cnf")
        shell.must("echo innodb-log-file-size=512M >>/etc/lab-mariadb.cnf")
        shell.must(BOOT, timeout=120)
        daemons.await_database(shell)
        shell.must(use_database("slurm_acct_db"))
        daemons.start(shell, "slurmdbd")
        shell.must("mkdir -p /etc/slurm && cat >/etc/slurm/slurm.conf", FOR_SACCTMGR.encode())
        for words in (
            "cluster heron",
            f"qos {PRIVATE}-qos",
            f"account {PRIVATE}-lab",
            f"user {PRIVATE}-ann,{PRIVATE}-ben account={PRIVATE}-lab",
        ):
            shell.must(f"sacctmgr --immediate add {words}")
        shell.must("lab-daemon stop slurmdbd")
        rows = ROWS.format(address=address, protocol=protocol, jobs=jobs) + then
        shell.must("mariadb slurm_acct_db", rows.encode(), 3600)
        packing = "| gzip -1" if path.suffix == ".gz" else ""
        dump = f"mariadb-dump {options or 'slurm_acct_db'} {packing}"
        with path.open("wb") as file:
            subprocess.run(["docker", "exec", name, "sh", "-c", dump], stdout=file, check=True)
    return path


if __name__ == "__main__":
    make_dump(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
