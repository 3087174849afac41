"""Sites at which Slurm's commands print something other than the client is used to."""

from slurmlab.clients import proofs
from slurmlab.clients.driver import ClientDriver
from slurmlab.clients.proofs import Sign
from slurmlab.clients.situations.model import situation
from slurmlab.core.errors import LabError

MESSAGE = "Note: project 4711 has used 80 percent of its 2000 hours"


def _submit_plainly(driver: ClientDriver, sign: Sign, **environment: str) -> None:
    driver.expect(sign)
    driver.launch(environment=environment)
    driver.await_starts()
    driver.show("RUNNING")
    driver.finish()


def _run_plainly(driver: ClientDriver, sign: Sign, **environment: str) -> None:
    driver.launch(environment=environment)
    driver.await_starts()
    driver.show("RUNNING", sign)
    driver.finish()


@situation("A right client takes the job's id from sbatch's standard output alone.")
def submit_message(driver: ClientDriver) -> None:
    """job_submit.lua has sbatch print a message, with numbers in it."""
    driver.order(message=MESSAGE)
    _submit_plainly(driver, proofs.printed("sbatch", MESSAGE, "the message"))


@situation("A right client takes the number out of `ID;CLUSTER` and `ID on cluster NAME`.")
def submit_cluster_name(driver: ClientDriver) -> None:
    """SLURM_CLUSTERS is set, so sbatch adds the cluster's name to the id, and squeue a heading."""
    name = driver.admin.config()["ClusterName"]
    sign = proofs.printed("sbatch", r"\d(;| on cluster )\S", "the cluster's name")
    _submit_plainly(driver, sign, SLURM_CLUSTERS=name)


@situation("A right client names the format of every query, and sets SLURM_TIME_FORMAT itself.")
def environment_format(driver: ClientDriver) -> None:
    """The user has their own SQUEUE_FORMAT, SACCT_FORMAT, SINFO_FORMAT and SLURM_TIME_FORMAT."""
    _run_plainly(
        driver,
        proofs.answered("sacct", "scontrol", "squeue"),
        SQUEUE_FORMAT="%i %T",
        SACCT_FORMAT="jobname,elapsed",
        SINFO_FORMAT="%N",
        SLURM_TIME_FORMAT="relative",
    )


@situation("A right client clears SQUEUE_* variables, and never takes an empty answer for an end.")
def environment_filter(driver: ClientDriver) -> None:
    """The user has SQUEUE_PARTITION and SQUEUE_STATES set, which hide the running job."""
    _run_plainly(
        driver, proofs.answered("squeue"), SQUEUE_PARTITION="scavenge", SQUEUE_STATES="pending"
    )


@situation("A right client asks squeue for its jobs by id, or with --all.")
def hidden_partition(driver: ClientDriver) -> None:
    """The job is sent to a hidden partition, which squeue leaves out unless it is asked."""
    driver.order(partition="hidden")
    _run_plainly(driver, proofs.answered("scontrol", "squeue"))
    if not driver.records[0].fields["Partition"].startswith("hidden"):
        raise LabError("the job did not run in the hidden partition")
