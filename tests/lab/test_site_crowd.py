"""Whole acceptances on a full, preempting cluster whose other users come and go at random."""

import random
import threading

import pytest
from driver import wait_until
from standin import StandIn

SEEDS = range(20)
USERS = ("bob", "carol")
# The stage, the options of a job that can be preempted, and those of one that preempts it.
KINDS = {
    "tier": ("stage", {"partition": "low"}, {"partition": "high"}),
    "qos": (
        "stage-qos",
        {"partition": "main", "qos": "scavenger"},
        {"partition": "main", "qos": "urgent"},
    ),
}
CASES = [
    pytest.param(kind, seed, version, marks=[pytest.mark.slow] * ((kind, seed) != ("qos", 0)))
    for seed in SEEDS
    for kind in KINDS
    for version in [("26.05", "22.05")[seed % 2]]
]


class Crowd(threading.Thread):
    """None of its jobs can preempt another, so any that is preempted is the run's doing."""

    def __init__(self, site, options, seed):
        super().__init__()
        self.site, self.random = site, random.Random(seed)
        self.options = " ".join(f"--{key}={value}" for key, value in options.items())
        self.owners, self.cancelled, self.moves = {}, set(), 0
        self.is_done, self.error = threading.Event(), None

    def submit(self, cpus):
        user, name = self.random.choice(USERS), len(self.owners)
        script = f"until [ -e /lab/end-{name} ]; do sleep 1; done"
        sbatch = f"sbatch --parsable -J crowd -D /tmp -o /dev/null -t 60 -c {cpus} {self.options}"
        job = self.site.root(f"runuser -u {user} -- {sbatch} --wrap '{script}'").strip()
        self.owners[job] = (user, name)

    def move(self):
        queue = {it[1]: it[2] for it in self.site.jobs("crowd") if it[2] != "COMPLETING"}
        # A backlog keeps the cluster full, but for the moments in which a job has just ended.
        if list(queue.values()).count("PENDING") < self.random.randint(1, 4):
            self.submit(self.random.choice([1, 1, 2, 3, 4]))
            return
        job = self.random.choice(sorted(queue))
        user, name = self.owners[job]
        if self.random.random() < 0.5:
            self.site.root(f"touch /lab/end-{name}")
        else:
            self.cancelled.add(job)
            self.site.root(f"runuser -u {user} -- scancel -Q {job}")

    def run(self):
        try:
            while not self.is_done.wait(self.random.uniform(0, 1)):
                self.move()
                self.moves += 1
        except Exception as error:
            self.error = error


@pytest.mark.parametrize(("kind", "seed", "version"), CASES)
def test_nobody_elses_job_is_touched(lab, kind, seed, version):
    stage, weak, strong = KINDS[kind]
    site = StandIn(lab, stage, is_empty=True, slurm=version)
    crowd = Crowd(site, weak, seed)
    for _ in range(3):
        crowd.submit(4)
    wait_until(lambda: [it[2] for it in site.jobs("crowd")].count("RUNNING") == 2, "a full cluster")
    targets = [
        {"name": "weak", "reservation": "upkeep", **weak},
        {"name": "strong", "sweep": True, "options": {"exclusive": True}, **strong},
    ]
    preemption = {"reservation": "upkeep", "victim": "weak", "preemptor": "strong"}
    # The weak target is there to be preempted, and its own checks would only take time.
    choice = ("-e", '{"lab_pytest_args": ["-k", "not weak"]}')

    crowd.start()
    try:
        done = site.accept(
            *choice, targets=targets, preemption=preemption, consent=["upkeep", "strong"]
        )
    finally:
        crowd.is_done.set()
        crowd.join()

    uids = {user: int(site.root(f"id -u {user}")) for user in USERS}
    ours = site.ran("nodelist,reservation")
    sacct = "sacct -aDXnP -S now-1day --name crowd -o jobid"
    # On 22.05, a new job's first row comes some seconds late.
    wait_until(lambda: set(site.root(sacct).split()) >= crowd.owners.keys(), "accounting")
    rows = [it.split("|") for it in site.root(f"{sacct},state").splitlines()]
    # A job that was requeued or preempted has a further row, or another state.
    assert sorted(job for job, _ in rows) == sorted(crowd.owners)
    for job, state in rows:
        by_itself = job in crowd.cancelled and state == f"CANCELLED by {uids[crowd.owners[job][0]]}"
        assert by_itself or state in ("PENDING", "RUNNING", "COMPLETED"), (job, state)
    assert done.returncode == 0, done.stdout
    assert crowd.error is None
    assert crowd.moves >= 10
    assert {reservation for _, reservation in ours} == {"upkeep"}
    assert {nodes for nodes, _ in ours} <= {"n3", "n4", "n[3-4]"}
    assert "test_scontrol_requeue_runs_the_script_again[strong]" in lab.checks("passed")
    assert "test_requeued_victim_finishes_afterwards[upkeep]" in lab.checks("passed")
