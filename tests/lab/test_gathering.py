"""jobacct_gather/linux, which needs no cgroups."""

import pytest

SCENARIO = """
slurm_conf:
  JobAcctGatherType: jobacct_gather/linux
  JobAcctGatherFrequency: 1
  JobAcctGatherParams: OverMemoryKill
  SelectTypeParameters: CR_Core_Memory
  DefMemPerCPU: 200
  Prolog: prolog.sh
  Epilog: prolog.sh
  TaskProlog: task.sh
  MpiDefault: pmi2
node: {CPUs: 2, RealMemory: 1000}
named_nodes: {egg1: {}, egg2: {}}
"""
FILES = {
    "scenario.yml": SCENARIO,
    # Only a root with all its powers can write into a user's home.
    "prolog.sh": "#!/bin/sh\n: >/users/alice/$SLURM_SCRIPT_CONTEXT\n",
    "task.sh": "#!/bin/sh\necho export GREETING=hello\n",
}
HOLD_100_MB = "python3 -c \"import signal; held = b'x' * 100 * 2**20; signal.pause()\""
JOBS = f"""
set -e
await() {{ timeout 120 sh -c "until $1; do sleep 0.2; done"; }}
srun printenv GREETING
cat >hold.sh <<'END'
#!/bin/sh
{HOLD_100_MB}
END
within=$(sbatch --parsable --mem=200 hold.sh)
beyond=$(sbatch --parsable --mem=50 hold.sh)
await "sacct -nX -j $beyond -o State | grep -q FAILED"
await "sstat -nP -j $within.batch -o MaxRSS --noconvert | grep -qE '^1[0-9]{{8}}$'"
await "test -e epilog_slurmd"
squeue -h -j $within -o %T
cat slurm-$beyond.out
ls *_slurmd
"""


@pytest.mark.parametrize(
    "slurm",
    ["26.05", *(pytest.param(it, marks=pytest.mark.slow) for it in ("24.11", "22.05", "20.11"))],
)
def test_memory_is_gathered_and_a_job_over_its_limit_is_killed(lab, slurm):
    lab.play("up", slurm=slurm, scenario=lab.scenario("gather", FILES))

    said = lab.shell(JOBS).text

    for text in ("hello", "RUNNING", "xceeded memory limit", "epilog_slurmd prolog_slurmd"):
        assert text in said
    assert "Leave UsePss out" in lab.refused(
        "scenario", scenario=lab.folder / "gather", slurm_conf={"JobAcctGatherParams": "UsePss"}
    )
