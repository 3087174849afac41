"""Finds every setting that one Slurm refuses or warns of, and gets the twin past them.

No list says what a release takes. A setting is blamed only if Slurm's complaint goes when it does.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from slurmlab.core.errors import InputError
from slurmlab.core.shapes import options_of
from slurmlab.lab.reset import IGNORED_SETTING
from slurmlab.scenarios.scripts import LUA_KEYS
from slurmlab.slurm.conffile import Setting
from slurmlab.twins.answers import Answer, Answers
from slurmlab.twins.config import TwinConfig, without
from slurmlab.twins.record import Finding, partition_topic

Ask = Callable[[TwinConfig], Answer]


class NoOneCause(InputError):
    """Slurm refuses a configuration, whichever one setting is taken out of it."""


@dataclass(frozen=True)
class Suspect:
    setting: Setting
    option: str = ""

    def __str__(self) -> str:
        return f"{self.setting.key}={self.option or self.setting.value}"


def rehearse(config: TwinConfig, answers: Answers) -> TwinConfig:
    """Add Slurm's findings to the record, and return the configuration without what it refuses."""
    dropped = []
    for culprit, finding in list(culprits_in(config, answers.answer)):
        config.record.findings.append(finding)
        if finding.how == "refuses" or IGNORED_SETTING.search(finding.words):
            dropped.append(culprit)
            _note_loss(config, culprit, "refuses" if finding.how == "refuses" else "ignores")
    return _without(config, dropped)


def culprits_in(config: TwinConfig, ask: Ask) -> Iterator[tuple[Suspect, Finding]]:
    culprits: dict[Suspect, str] = {}
    while found := _next_culprit(_without(config, list(culprits)), ask):
        culprits[found[0]] = found[1]
    quiet = ask(_without(config, list(culprits))).complaints
    for culprit, complaint in culprits.items():
        # On its own, so that it is not taken for the cause of another's refusal.
        alone = ask(_without(config, [it for it in culprits if it != culprit]))
        words = [it for it in alone.complaints if it not in quiet] or [complaint]
        how = "warns of" if alone.works else "refuses"
        yield culprit, Finding(str(culprit), culprit.setting.where, how, "\n".join(words))


def _without(config: TwinConfig, suspects: list[Suspect]) -> TwinConfig:
    for suspect in suspects:
        config = without(config, suspect.setting, suspect.option)
    return config


def _next_culprit(config: TwinConfig, ask: Ask) -> tuple[Suspect, str] | None:
    answer = ask(config)

    def is_cause(suspect: Suspect, complaint: str) -> bool:
        after = ask(_without(config, [suspect]))
        # Taking it out may break another setting, which must not be blamed for that.
        return complaint not in after.complaints and (after.works or not answer.works)

    # What stops Slurm is said last, and is traced before anything that it only warns of.
    for complaint in answer.complaints if answer.works else reversed(answer.complaints):
        for suspect in _mentioned(config, complaint):
            if is_cause(suspect, complaint):
                return suspect, complaint
    if answer.works:
        return None
    for suspect in map(Suspect, config.own_settings()):
        if ask(_without(config, [suspect])).works:
            return suspect, "\n".join(answer.complaints)
    for suspect in map(Suspect, config.own_settings()):
        if answer.complaints and is_cause(suspect, answer.complaints[-1]):
            return suspect, answer.complaints[-1]
    raise NoOneCause(
        "\n".join(["Slurm refuses the twin, and no one setting is the cause:", *answer.complaints])
    )


def _mentioned(config: TwinConfig, complaint: str) -> list[Suspect]:
    """Return what Slurm's complaint may be about: first an option, then a value, then a key."""

    def names(word: str) -> bool:
        is_telling = (len(word) > 3 or word == "lua") and not word.isdigit()
        return is_telling and bool(re.search(rf"(?i)(?<![\w]){re.escape(word)}(?!\w)", complaint))

    settings = config.own_settings()
    lists = ((it, options_of(it.value)) for it in settings if "," in it.value)
    return [
        *(
            Suspect(it, option)
            for it, options in lists
            for option in options
            if names(option.partition("=")[0])
        ),
        *(Suspect(it) for it in settings if names(it.value)),
        *(Suspect(it) for it in settings if names(it.key)),
    ]


def _note_loss(config: TwinConfig, culprit: Suspect, verb: str) -> None:
    setting, record = culprit.setting, config.record
    record.note(str(culprit), setting.where, "dropped", f"Slurm {record.slurm} {verb} it")
    topics = [
        partition_topic(name) for name, it in config.partitions.items() if setting in it.values()
    ]
    topics += ["submission"] * (setting.key in LUA_KEYS.values())
    topics += ["preemption"] * setting.key.startswith("Preempt")
    if topics:
        what = f"{culprit} ({setting.where})"
        record.lacks(f"This Slurm {verb} {what}, so the twin runs without it.", *topics)
