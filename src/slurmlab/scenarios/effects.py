"""Finds what a scenario or lab_slurm_conf says in vain, since Slurm would not say so itself."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice

from slurmlab.core.errors import InputError, nearest_name
from slurmlab.core.shapes import options_of
from slurmlab.scenarios import options
from slurmlab.scenarios.options import Flaw, name_of
from slurmlab.scenarios.scenario import Scenario
from slurmlab.scenarios.scripts import unused_files
from slurmlab.slurm.releases import Release
from slurmlab.slurm.settings import Layer, known_keys, merge, option_name

MAX_SENTENCES = 100
# Its value is srun's options, so it may begin with a dash.
COMMAND_LINE_KEY = "InteractiveStepOptions"


def without_effect(
    defaults: list[Layer],
    scenario: Scenario,
    overlay: Layer,
    settings: Mapping[str, str],
    release: Release,
) -> list[str]:
    """Return a sentence for each. A mistake in lab_slurm_conf is refused instead.

    A scenario's mistakes are only reported: it may be a twin, which must keep its site's.
    """
    sentences = _of_overlay(overlay, merge([*defaults, scenario.slurm_conf]), settings, release)
    own = _of_scenario(scenario, merge(defaults), settings, release)
    sentences += [f"Scenario {scenario.name}: {it}" for it in islice(own, MAX_SENTENCES)]
    if next(own, None):
        sentences.append(f"Scenario {scenario.name} has more settings without effect.")
    return list(dict.fromkeys(sentences))


def refuse_mistakes(overlay: Layer, release: Release) -> None:
    """Refuse what is wrong over any scenario. What it removes can't be judged without one."""
    added = {
        key: [it for it in value if not it.startswith("-")] if isinstance(value, list) else value
        for key, value in overlay.items()
    }
    _of_overlay({key: value for key, value in added.items() if value}, {}, {}, release)


def _of_overlay(
    overlay: Layer, below: Mapping[str, str], settings: Mapping[str, str], release: Release
) -> list[str]:
    sentences = []
    for flaw in _flaws(overlay, below, settings, release):
        sentences.append(f"lab_slurm_conf: {flaw.sentence}")
        if flaw.is_mistake:
            raise InputError(sentences[-1])
        if len(sentences) > MAX_SENTENCES:
            raise InputError(f"lab_slurm_conf: more than {MAX_SENTENCES} settings have no effect")
    return sentences


def _of_scenario(
    scenario: Scenario, below: Mapping[str, str], settings: Mapping[str, str], release: Release
) -> Iterator[str]:
    yield from (it.sentence for it in _flaws(scenario.slurm_conf, below, settings, release))
    lines = {"node": scenario.node, **scenario.named_nodes, **scenario.partitions}
    for name, line in lines.items():
        for key in (key for key in line if key.lower() not in known_keys() and not line[key]):
            yield f"{name}: {_unknown_key(key).sentence}"
    if scenario.nodes > len(scenario.named_nodes) > 0:
        yield "nodes has no effect beside named_nodes."
    yield from _turned_off(scenario, settings)
    yield from unused_files(scenario.files, merge([scenario.slurm_conf]), settings)


def _turned_off(scenario: Scenario, settings: Mapping[str, str]) -> Iterator[str]:
    """Name what is outside slurm_conf, and needs a setting there."""
    accounting = scenario.accounting
    associations = (it for own in accounting.users.values() for it in own)
    entries = chain(accounting.qos.values(), accounting.accounts.values(), associations)
    limit = next((key for it in entries for key in it if re.match(r"(?i)grp|max|min", key)), "")
    if limit and not re.search(
        r"(?i)limits|safe|all|2", settings.get("AccountingStorageEnforce", "")
    ):
        yield f"limits such as {limit} have no effect without `limits` in AccountingStorageEnforce."
    if re.fullmatch(r"(?i)|.*none", settings.get("PreemptType", "")):
        for name, own in scenario.partitions.items():
            if re.search(r"(?i)cancel|requeue|suspend", str(own.get("PreemptMode"))):
                yield f"{name}: PreemptMode has no effect without a PreemptType."
    if "topology.conf" in scenario.files and "TopologyPlugin" not in settings:
        yield "topology.conf has no effect without a TopologyPlugin."


def _flaws(
    layer: Layer, below: Mapping[str, str], settings: Mapping[str, str], release: Release
) -> Iterator[Flaw]:
    """Find what has no effect in one layer of settings.

    `below` is what the layer overrides, and `settings` is what Slurm gets in the end.
    """
    earlier = {key.lower(): value for key, value in below.items()}
    for key, value in layer.items():
        words = value if isinstance(value, list) else options_of(value or "")
        removed = [it[1:] for it in words if it.startswith("-") and isinstance(value, list)]
        added = [it for it in words if not it.startswith("-")] if removed else words
        if not added and key.lower() not in earlier and key.lower() not in known_keys():
            # Such a key never reaches Slurm, which would have refused it.
            yield _unknown_key(key)
        elif value == []:
            yield Flaw(f"{key} has no effect, since its list is empty.")
        elif not words and key.lower() not in earlier:
            yield Flaw(f"{key} has no value, and so no effect where nothing else sets it.")
        elif key != COMMAND_LINE_KEY and added and re.match(r"-[A-Za-z]", added[0]):
            yield Flaw(
                f"{key} is one text that begins with '-', and not a list. "
                "In a list, write a blank after each dash: '- option'.",
                is_mistake=True,
            )
        elif added and options.is_defunct(key, release):
            yield Flaw(f"{key} has no effect on Slurm {release}, which no longer reads it.")
        else:
            if added and (why := options.why_unread(key, settings, release)):
                yield Flaw(f"{key} {why}")
            for flaw in chain(
                _of_added(key, added, value, settings, release),
                _of_removed(key, removed, earlier.get(key.lower(), ""), release),
            ):
                yield Flaw(f"{key}: {flaw.sentence}", flaw.is_mistake)


def _unknown_key(key: str) -> Flaw:
    nearest = nearest_name(key, known_keys().values())
    return Flaw(
        f"{name_of(key)} has no effect: there is no such key to remove or change."
        + (f" Did you mean {nearest}?" if nearest else ""),
        is_mistake=bool(nearest),
    )


def _of_added(
    key: str, words: list[str], value: object, settings: Mapping[str, str], release: Release
) -> Iterator[Flaw]:
    has_options = key in options.known_options()
    if any("{{" in word for word in words):
        yield Flaw(
            "Slurm gets its {{ ... }} as text. Ansible fills in variables, and not the files that "
            "the lab reads.",
            is_mistake=has_options,
        )
    seen: dict[str, str] = {}
    for word in (word for word in dict.fromkeys(words) if has_options and "{{" not in word):
        if flaw := options.flaw_of_option(key, word, release):
            yield flaw
        elif seen.setdefault(option_name(word), word).lower() != word.lower():
            loser = "earlier" if isinstance(value, list) else "later"
            yield Flaw(
                f"{name_of(word)} is given twice, and the {loser} value has no effect.",
                is_mistake=True,
            )
        elif why := options.why_unread(f"{key}:{name_of(word)}", settings, release):
            yield Flaw(f"{name_of(word)} {why}")
        elif option_name(word) == "interval" and (other := _hides_interval(settings.get(key, ""))):
            yield Flaw(f"interval has no effect, since sched/builtin finds it first in {other}.")


def _hides_interval(value: str) -> str:
    first = next((option_name(it) for it in options_of(value) if "interval=" in it.lower()), "")
    return "" if first == "interval" else name_of(first)


def _of_removed(key: str, words: list[str], earlier: str, release: Release) -> Iterator[Flaw]:
    present = {option_name(it) for it in options_of(earlier)}
    for word in words:
        name = name_of(word)
        if "=" in word:
            yield Flaw(
                f"-{name} removes the option, so its value has no effect. "
                "To set it, leave the dash out; to remove it, leave the value out.",
                is_mistake=True,
            )
        elif option_name(word) in present:
            continue
        elif option_name(word) not in options.known_options().get(key, [option_name(word)]):
            yield options.unknown_option(key, word, release)
        else:
            yield Flaw(f"-{name} has no effect where nothing sets that option.")
