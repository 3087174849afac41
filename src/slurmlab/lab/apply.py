"""Puts an edited spec in force on a running lab, and keeps its jobs and accounting.

Only what differs from the last spec is touched. After a mistake, all of it is put back.
"""

import contextlib
import dataclasses
import re
import shlex

from slurmlab.core.errors import InputError, LabError
from slurmlab.core.processes import Say
from slurmlab.lab import daemons, fingerprint, reloading, reset, saving, staging
from slurmlab.lab.applied import mark_dirty
from slurmlab.lab.cluster import STAGED, Lab, Manifest
from slurmlab.lab.logs import ControllerLog
from slurmlab.lab.lua import LuaErrors, lua_errors_in
from slurmlab.lab.reset import BEFORE_APPLY
from slurmlab.lab.roles import unpack
from slurmlab.scenarios.accounting import Entries
from slurmlab.scenarios.changes import KEYS_OF_RUNNING_JOBS, Action, Changes
from slurmlab.scenarios.declared import AFRESH, reservation_commands
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE, LOGIN
from slurmlab.scenarios.scripts import LUA_KEYS
from slurmlab.scenarios.spec import CONFIG_DIR, ClusterSpec
from slurmlab.slurm.ranges import expand

# It takes the folder to copy from, and the names. A reader sees the old file or the new one.
PLACE = f"""
set -e
from=$1 && shift && cd {CONFIG_DIR}
export LAB_CLOCK=real
# Slurm loads a script again only if its time, in whole seconds, is later than the last one's.
later=$({{ date +%s; stat -c %Y ./*.lua || :; }} 2>/dev/null | sort -n | tail -n 1)
for name; do
  if [ -e "$from/$name" ]; then
    mkdir -p "$(dirname "./$name")" && cp -a "$from/$name" .new && mv -T .new "./$name"
  else
    rm -f "./$name"
  fi
done
# A script may load any of the other files.
touch --no-create --date="@$((later + 1))" {" ".join(LUA_KEYS)}
"""
SET_ASIDE = f"rm -rf {BEFORE_APPLY}.new && cp -a {CONFIG_DIR} {BEFORE_APPLY}.new"
SET_ASIDE += f" && mv -T {BEFORE_APPLY}.new {BEFORE_APPLY}"
ACCOUNTS_DUMP = "/var/lib/lab-mariadb/before-apply.sql"
DUMP_ACCOUNTS = f"""
tables=$(mariadb -Ne 'show tables' "$1" | grep -E '^(qos|acct|acct_coord|user|.*_assoc)_table$')
mariadb-dump "$1" $tables >{ACCOUNTS_DUMP}.new && mv {ACCOUNTS_DUMP}.new {ACCOUNTS_DUMP}
"""
# A reconfigure or a restart forgets what scontrol has changed in these.
FORGOTTEN = {"settings", "partitions", "nodes"}
# A controller at work logs these of its jobs, its users' commands and its threads.
NO_MISTAKE = re.compile(r"(?m)^.*(JobId=|Invalid (argument|job id)).*$")
DONE = {
    "": "No daemon had to be reconfigured or restarted.",
    "reconfigure": "slurmctld and slurmd were reconfigured.",
    "restart": "slurmctld and slurmd were restarted, for {}.",
}


def running_spec(lab: Lab) -> ClusterSpec:
    manifest, spec = lab.manifest(), lab.spec()
    if not manifest or not spec or reset.was_interrupted(lab, manifest):
        raise LabError(
            f"The lab {lab.name} has no whole scenario to edit. Run `slurmlab scenario`."
        )
    return spec


def was_cut_short(lab: Lab) -> bool:
    return lab.shell(CONTROLLER).run_short(["test", "-e", BEFORE_APPLY]).ok


class Application:
    def __init__(self, lab: Lab, manifest: Manifest, spec: ClusterSpec, for_a_check: bool) -> None:
        """A check may want to see jobs harmed, and its edit must not outlast it."""
        self._for_a_check = for_a_check
        self._lab, self._manifest, self._spec = lab, manifest, spec
        self._ctl = lab.shell(CONTROLLER)
        self._changes = Changes(running_spec(lab), spec)
        self.action, self._causes = self._changes.action(lab.release)
        # The parts of the fingerprint that will be written anew.
        self._touched = {f"{CONFIG_DIR}/{it}" for it in self._changes.files}
        self._touched |= FORGOTTEN if self.action else set()
        # Each step that has begun adds the function that takes it back.
        self._undo = contextlib.ExitStack()
        # The nodes that Slurm took out of service because of the edit.
        self._drained: list[str] = []

    def carry_out(self, say: Say) -> bool:
        """Return whether anything had changed."""
        lab, changes = self._lab, self._changes
        if was_cut_short(lab):
            say("The last apply was cut short, so it is taken back first.")
            self._put_accounts_back()
            listing = self._ctl.must(f"find {CONFIG_DIR} {BEFORE_APPLY} -type f -printf '%P\\n'")
            self._put_files_back(sorted(set(listing.splitlines())), "restart")
        if dead := daemons.dead_services(lab, changes.old.nodes):
            raise LabError(f"Bring the lab back with `slurmlab up` first: {dead[0].description}")
        if obstacle := changes.obstacle() or (not self._for_a_check and self._harm_to_jobs()):
            raise InputError(f"{obstacle} Nothing was changed. {AFRESH}")
        by_hand = fingerprint.changed_parts(lab, self._manifest)
        if names := changes.names():
            if not self._for_a_check:
                self._save(by_hand, say)
            self._try()
        elif self._spec.roles:
            # An apply that was cut short may have given some hosts other roles.
            unpack.onto_hosts(lab, self._spec.roles)
        self._commit(by_hand)
        done = DONE[self.action].format(", ".join(self._causes))
        roles = " or in your roles" if self._spec.roles else ""
        unchanged = f"Nothing has changed in {self._spec.folder}{roles}."
        say(f"Applied {saving.listed(names)}. {done}" if names else unchanged)
        return bool(names)

    def _harm_to_jobs(self) -> str:
        changes = self._changes
        running = "--states=RUNNING,SUSPENDED,CONFIGURING,COMPLETING"
        gone = [it for it in changes.partitions if it not in self._spec.conf.partitions]
        threats = {f"without the partition {it}": [f"--partition={it}"] for it in gone}
        if nodes := ",".join(changes.resized_nodes):
            threats["after this change of their nodes"] = [running, f"--nodelist={nodes}"]
        for key in (it for it in changes.settings if it in KEYS_OF_RUNNING_JOBS):
            threats[f"with another {key}"] = [running]
        if removed := changes.old.conf.nodes.keys() - self._spec.conf.nodes.keys():
            waiting = self._ctl.must("squeue --all --states=PENDING -ho'%i %n'").splitlines()
            wishes = (line.partition(" ") for line in waiting)
            if jobs := [job for job, _, own in wishes if removed.intersection(expand(own))]:
                return f"These jobs wait for a node that would be gone: {saving.listed(jobs)}."
        for why, options in threats.items():
            if jobs := self._ctl.must(["squeue", "--all", "-ho%i", *options]).split():
                return f"Slurm would lose these jobs {why}: {saving.listed(jobs)}."
        return ""

    def _save(self, by_hand: list[str], say: Say) -> None:
        """Save the changes made by hand that this would undo."""
        if lost := [it for it in by_hand if it in self._touched]:
            say(saving.save(self._lab, self._manifest, saving.Work(changes=lost)))

    def _try(self) -> None:
        lab, spec, changes = self._lab, self._spec, self._changes
        accounting, reservations = changes.accounting, changes.reservations
        try:
            with self._undo:
                unpack.on_trial(lab, spec.roles, self._manifest.roles, self._undo)
                staging.stage(lab, CONTROLLER, lab.version, spec)
                mark_dirty(lab)
                self._undo.callback(lab.write_manifest, self._manifest)
                log, usable = ControllerLog(self._ctl), self._usable_nodes()
                self._place_files()
                self._declare_accounts(accounting)
                with reset.blaming_the_scenario(spec):
                    self._reload(self.action, spec.nodes)
                self._require_it_works(log, usable)
                self._reserve(reservations)
                self._undo.pop_all()
        except InputError as error:
            raise InputError(f"{error}\nThe lab is as it was.") from None

    def _place_files(self) -> None:
        lab, spec = self._lab, self._spec
        has_other_roles = spec.roles != self._manifest.roles
        # A role may have changed only a file's mode or its owner.
        names = [*self._changes.files, *(spec.role_files if has_other_roles else ())]
        lab.shell(DATABASE).must(["rm", "-f", ACCOUNTS_DUMP])
        self._ctl.must(SET_ASIDE)
        self._undo.callback(self._put_files_back, names, self.action and "restart")
        if has_other_roles:
            unpack.into_folder(lab, spec.roles, "shared", "/")
        self._place(STAGED, names)

    def _place(self, folder: str, names: list[str]) -> None:
        self._ctl.must(["sh", "-c", PLACE, "sh", folder, *names])
        if self._changes.has_other_users:
            self._lab.on_each(self._lab.members(), lambda shell: shell.must("lab-users"))
            self._ctl.must(reset.MAKE_HOMES)

    def _put_files_back(self, names: list[str], action: Action) -> None:
        self._place(BEFORE_APPLY, names)
        self._reload(action, self._changes.old.nodes)
        for node in self._drained:
            self._ctl.run(["scontrol", "update", f"NodeName={node}", "State=RESUME"])
        self._ctl.must(["rm", "-rf", BEFORE_APPLY])

    def _reload(self, action: Action, nodes: list[str]) -> None:
        if action == "restart":
            reloading.restart_slurm(self._lab, nodes)
        elif action == "reconfigure":
            reloading.reconfigure(self._lab, nodes)

    def _declare_accounts(self, commands: list[list[str]]) -> None:
        if not commands:
            return
        db, database = self._lab.shell(DATABASE), self._manifest.database
        db.must(["sh", "-c", DUMP_ACCOUNTS, "sh", database])
        self._undo.callback(self._put_accounts_back)
        for command in commands:
            reset.declare(self._lab, self._spec, ["sacctmgr", "--immediate", *command])

    def _put_accounts_back(self) -> None:
        db = self._lab.shell(DATABASE)
        if not db.run_short(["test", "-e", ACCOUNTS_DUMP]).ok:
            return
        db.must(f"lab-daemon stop slurmdbd && mariadb {self._manifest.database} <{ACCOUNTS_DUMP}")
        db.must(["rm", ACCOUNTS_DUMP])
        daemons.start(db, "slurmdbd")
        # The controller keeps a copy of the accounts, which it reads when it starts.
        self._ctl.must("lab-daemon stop slurmctld")
        with contextlib.suppress(daemons.SlurmDied):
            daemons.start(self._ctl, "slurmctld")

    def _reserve(self, commands: list[list[str]]) -> None:
        for command in commands:
            reset.declare(self._lab, self._spec, ["scontrol", *command])
            name = command[1].partition("=")[2]
            old = {key: it for key, it in self._changes.old.reservations.items() if key == name}
            now: Entries = {} if command[0] == "delete" else {name: {}}
            for back in reservation_commands(now, old, ""):
                self._undo.callback(self._ctl.run, ["scontrol", *back])

    def _usable_nodes(self) -> set[str]:
        nodes = "sinfo --all --Node --noheader --format=%N"
        return set(self._ctl.must(nodes).split()) - set(self._ctl.must(f"{nodes} -R").split())

    def _require_it_works(self, log: ControllerLog, usable: set[str]) -> None:
        """Have Slurm load the scripts and try a job on them, and look for its complaints."""
        spec = self._spec
        if self.action:
            since_its_start = log.text().rpartition("slurmctld version ")[2]
            reset.refuse_ignored_settings(spec, NO_MISTAKE.sub("", since_its_start))
        if self._changes.nodes or "gres.conf" in self._changes.files:
            out_of_service = self._changes.old.conf.nodes.keys() - usable
            self._require_nodes(spec.conf.nodes.keys() - out_of_service)
        trial = f"cd && sbatch --test-only {shlex.join(spec.job_options)} --wrap=true"
        # A script that refuses this job may mean to, so only its errors count.
        said = self._lab.shell(LOGIN, "alice").run(trial).stderr
        if errors := lua_errors_in(f"{said}\n{log.text()}"):
            # They belong to a script that is gone, and must not fail a later check.
            self._undo.callback(LuaErrors(self._ctl).read_logs)
            words = "\n  ".join(dict.fromkeys(errors))
            raise InputError(f"A Lua script has an error. Slurm says:\n  {words}")

    def _require_nodes(self, wanted: set[str]) -> None:
        if lost := sorted(wanted - self._usable_nodes()):
            names = ",".join(lost)
            reasons = self._ctl.must(
                ["sinfo", "--all", "-Rh", "--format=%N: %E", f"--nodes={names}"]
            )
            self._drained += lost
            raise staging.refusal(self._spec, reasons.strip())

    def _commit(self, by_hand: list[str]) -> None:
        """Record the new spec. What was changed by hand and is still there counts as such."""
        lab, spec, before = self._lab, self._spec, self._manifest.parts
        own = set(by_hand) - self._touched
        parts = {key: it for key, it in fingerprint.take(lab).items() if key not in own}
        parts |= {key: before[key] for key in own if key in before}
        lab.write_spec(spec)
        manifest = reset.manifest_of(lab, spec, self._manifest.database, parts)
        if self._for_a_check or not self._manifest.digest:
            manifest = dataclasses.replace(manifest, digest="")
        if self._for_a_check:
            manifest = dataclasses.replace(manifest, overlay=self._manifest.overlay)
        lab.write_manifest(manifest)
        self._ctl.must(["rm", "-rf", BEFORE_APPLY])
