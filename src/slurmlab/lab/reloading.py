"""Has running daemons take up their files anew, and waits until they all have."""

from slurmlab.core.clock import Deadline
from slurmlab.core.errors import LabError
from slurmlab.core.shell import Shell
from slurmlab.lab import daemons, restart
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import CONTROLLER
from slurmlab.slurm.releases import release_data

# If the controller dies of its new settings, scontrol would go on trying to reach it.
RECONFIGURE = """
scontrol reconfigure & asking=$!
while kill -0 $asking 2>/dev/null; do
  case $(lab-daemon status slurmctld) in *exited*) kill $asking ;; esac
  sleep 0.02
done
wait $asking
"""
# A program that starts itself anew keeps its process id, and gets other threads.
THREADS = "for it in $(pgrep -x 'slurmd(-wlm)?'); do ls /proc/$it/task | grep -vx $it; done; true"


def reconfigure(lab: Lab, nodes: list[str]) -> None:
    ctl = lab.shell(CONTROLLER)
    before = dict(zip(nodes, lab.on_each(nodes, _threads), strict=True))
    done = ctl.run(RECONFIGURE)
    daemons.await_answer(ctl, "slurmctld", "timeout 6 sinfo")
    if not done.ok:
        raise daemons.SlurmDied(f"{done.output}\n{daemons.log_tail(ctl, 'slurmctld')}")
    starts_anew = lab.release.pick(release_data()["reconfigure_restarts"])
    if not starts_anew:
        daemons.await_agents(ctl)

    def wait(node: Shell) -> None:
        missed = f"slurmd on {node.host} did not take up the new settings"
        for _ in Deadline(daemons.START_SECONDS, max_pause=0.05, missed=missed):
            if not starts_anew or before[node.host].isdisjoint(_threads(node)):
                # It answers only once it has read its files.
                return daemons.await_answer(node, "slurmd", "timeout 6 scontrol show slurmd")
        raise LabError(f"{missed} within {daemons.START_SECONDS} s")

    lab.on_each(nodes, wait)


def _threads(node: Shell) -> set[str]:
    return set(node.must(THREADS).split())


def restart_slurm(lab: Lab, nodes: list[str]) -> None:
    """Restart slurmctld and every slurmd in good order. Only these `nodes` come back."""
    # A node that registered in between would be judged by the settings of the other side.
    lab.shell(CONTROLLER).must("lab-daemon stop slurmctld")
    lab.on_each(lab.nodes, lambda node: node.must("lab-daemon stop slurmd"))
    restart.start_controller(lab)
    restart.start_nodes(lab, nodes)
    restart.await_nodes(lab, nodes)
