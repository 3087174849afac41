"""Groups a run's checks by topic, and gives each the sentence that a report shows."""

import re
from collections import Counter
from dataclasses import dataclass

from slurmlab.results.model import GRAVITY, Check, Outcome, Result


@dataclass(frozen=True)
class Topic:
    name: str
    checks: list[Check]

    @property
    def counts(self) -> Counter[str]:
        return Counter(it.outcome for it in self.checks)

    @property
    def outcome(self) -> Outcome:
        """The worst. A topic counts as skipped only if all of it was."""
        judged = (it.outcome for it in self.checks if it.outcome != "skipped")
        return max(judged, key=GRAVITY.index, default="skipped")


def topic_of(check: Check) -> str:
    """A scenario's name begins with its topic. All of a twin's checks share one scenario."""
    file, _, name = check.id.partition("::")
    if check.scenario.startswith("twin-") and name:
        return file.rpartition("/")[2].removeprefix("test_").removesuffix(".py").replace("_", " ")
    return check.scenario.partition("-")[0] or "other"


def topics_of(result: Result) -> list[Topic]:
    groups: dict[str, list[Check]] = {}
    for check in sorted(result.checks, key=lambda it: (topic_of(it), it.scenario)):
        groups.setdefault(topic_of(check), []).append(check)
    return [Topic(name, checks) for name, checks in groups.items()]


def sentence_of(check_id: str, about: str) -> str:
    """Return a check's docstring, or else the words of its name."""
    name = check_id.partition("[")[0].rpartition("::")[2]
    words = name.removeprefix("test_").replace("_", " ")
    return " ".join(about.split()) or f"{words[:1].upper()}{words[1:]}."


def case_of(check: Check) -> str:
    """Return where it ran: its scenario, and whatever else tells it from its siblings."""
    found = re.search(r"\[(.*)\]$", check.id)
    own = found[1] if found else "" if "::" in check.id else check.id
    is_named = check.scenario in own or check.scenario == "client"
    return own if is_named else ", ".join(filter(None, [check.scenario, own]))
