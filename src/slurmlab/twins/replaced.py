"""Puts to Slurm what a twin replaces or leaves out, so that a mistake in it is still found."""

import re
from collections.abc import Iterator
from dataclasses import replace

from slurmlab.core.shapes import options_of
from slurmlab.scenarios.options import flaw_of_option, known_options
from slurmlab.slurm.conffile import Setting
from slurmlab.slurm.releases import Release
from slurmlab.twins.answers import Answers
from slurmlab.twins.config import TwinConfig
from slurmlab.twins.record import Finding
from slurmlab.twins.rehearsal import NoOneCause, culprits_in
from slurmlab.twins.scrub import rules

NO_LONGER_TAKEN = re.compile(r"(?i)unrecognized key|defunct|obsolete|deprecated|no longer|removed")


def try_replaced(config: TwinConfig, answers: Answers, release: Release) -> list[Finding]:
    """Return the findings that the record does not have yet. Slurm must take this config."""
    findings = [*_missing_keys(config, answers), *_as_written(config, answers)]
    refused = {it.where for it in (*config.record.findings, *findings) if it.how == "refuses"}
    for setting in config.replaced.settings.values():
        if setting.key in rules()["plugin_types"] and setting.where not in refused:
            findings += _missing_plugins(config, setting, answers, release)
    findings += [*_left_out_keys(config, answers), *_by_feature(config, answers)]
    findings += (it for it in _ignored_options(config, release) if it.where not in refused)
    seen = {(it.where, it.what.partition("=")[0], it.how) for it in config.record.findings}
    return [it for it in findings if (it.where, it.what.partition("=")[0], it.how) not in seen]


def _missing_keys(config: TwinConfig, answers: Answers) -> Iterator[Finding]:
    """Find the keys that the site's file lacks, and that the lab supplies."""
    given = {
        "ClusterName": "clustername" in config.settings,
        "SlurmctldHost": config.replaced.names_a_controller,
    }
    for key in (key for key, is_given in given.items() if not is_given):
        answer = answers.reading(config, lacking=key)
        if not answer.works:
            words = [it for it in answer.complaints if it not in answers.reading(config).complaints]
            yield Finding(f"a file with no {key}", "slurm.conf", "refuses", "\n".join(words))


def _as_written(config: TwinConfig, answers: Answers) -> list[Finding]:
    old = config.replaced
    written = replace(
        config,
        settings=config.settings | old.settings,
        nodes={name: it | old.nodes[name] for name, it in config.nodes.items()},
        partitions={name: it | old.partitions[name] for name, it in config.partitions.items()},
    )
    try:
        found = [finding for _, finding in culprits_in(written, answers.reading)]
    except NoOneCause:
        words = "\n".join(answers.reading(written).complaints)
        return [Finding("the settings as a whole", "slurm.conf", "refuses", words)]
    # Slurm may miss a setting that the site has, and that it was not shown.
    unseen = {it.key.lower() for _, it in old.left_out}
    return [it for it in found if unseen.isdisjoint(re.findall(r"\w{8,}", it.words.lower()))]


def _missing_plugins(
    config: TwinConfig, setting: Setting, answers: Answers, release: Release
) -> Iterator[Finding]:
    """Find the plugins that this Slurm lacks.

    A plugin that exists is not started, since it may need cgroups, hardware or a server.
    """
    kind = rules()["plugin_types"][setting.key]
    for typed in options_of(setting.value):
        plugin = typed if "/" in typed else f"{kind}/{typed}"
        exists = plugin.startswith(f"{kind}/") and answers.has_plugin(plugin)
        if (exists and typed == plugin) or _is_in_other_builds(plugin, release):
            continue
        alone = {setting.key.lower(): replace(setting, value=typed)}
        answer = answers.answer(replace(config, settings=config.settings | alone))
        quiet = answers.answer(config).complaints
        words = "\n".join(it for it in answer.complaints if it not in quiet)
        # Not every release supplies the type that a name leaves out.
        is_not_found = not exists or re.search(rf" for {re.escape(typed)}(?![\w/])", words)
        if not answer.works and is_not_found:
            yield Finding(f"{setting.key}={typed}", setting.where, "refuses", words)


def _is_in_other_builds(plugin: str, release: Release) -> bool:
    return any(
        re.fullmatch(pattern, plugin)
        and Release.parse(first) <= release
        and all(release < Release.parse(it) for it in end)
        for pattern, (first, *end) in rules()["in_other_builds"].items()
    )


def _ignored_options(config: TwinConfig, release: Release) -> Iterator[Finding]:
    """Find the ignored options in the settings that the twin leaves out.

    Those of the settings that stay are reported as any scenario's are.
    """
    for key, setting in config.replaced.settings.items():
        if setting.key in known_options() and key not in config.settings:
            for option in options_of(setting.value.replace('"', "")):
                if flaw := flaw_of_option(setting.key, option, release):
                    yield Finding(
                        f"{setting.key}={option}", setting.where, "ignores", flaw.sentence
                    )


def _left_out_keys(config: TwinConfig, answers: Answers) -> Iterator[Finding]:
    """Put the keys that the twin leaves out to Slurm.

    A key whose value may not be shown is put to Slurm with a made-up value.
    """
    untold = {f"{start}{it.key}=1": it for start, it in reversed(config.replaced.left_out)}
    for line, setting in reversed(untold.items()):
        for words in filter(NO_LONGER_TAKEN.search, answers.reading(config, line).complaints):
            if re.search(rf"(?i)\b{re.escape(setting.key)}\b", words):
                how = "refuses" if re.search("unrecognized|fatal", words) else "warns of"
                yield Finding(setting.key, setting.where, how, words)
                break


def _by_feature(config: TwinConfig, answers: Answers) -> Iterator[Finding]:
    """Find nodes that are chosen by a feature where this Slurm can't do that.

    The twin lists such nodes by name, which an older Slurm would take.
    """
    for setting in config.replaced.by_feature[:1]:
        answer = answers.answer(config, f"PartitionName=as-written Nodes={setting.value}\n")
        if not answer.works:
            words = "\n".join(answer.complaints)
            yield Finding(f"{setting.key}={setting.value}", setting.where, "refuses", words)
