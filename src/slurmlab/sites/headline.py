"""What a site's verdict rests on, in the sentences that follow it."""

from collections.abc import Iterable

from slurmlab.core.sentences import joined
from slurmlab.results.model import Result
from slurmlab.sites.routes import REMEDY, Route

KINDS = {"promise": "promises", "target": "targets", "policy": "policies"}
NODES_CHECK = "::test_nodes_are_in_service"


def headline(result: Result, nodes: int, nodes_used: int, routes: Iterable[Route]) -> str:
    judged = {entry for check in result.judged for entry in check.covers}
    doubtful = (check for check in result.checks if check.outcome == "inconclusive")
    checked = judged - {entry for check in doubtful for entry in check.covers}
    counts = []
    for kind, plural in KINDS.items():
        asked = [it for it in result.asked or () if it.startswith(f"{kind} ")]
        counts.append(f"{len(checked.intersection(asked))} of {len(asked)} {plural}")
    were_read = any(it.id.endswith(NODES_CHECK) for it in result.judged)
    sentences = [f"Checked {joined([*counts, f'{nodes if were_read else 0} nodes'])}."]
    if any(it.startswith("target ") for it in result.asked or ()):
        sentences.append(f"A job ran on {nodes_used} of {nodes or 'an unknown number of'} nodes.")
    else:
        sentences.append("No job was run.")
    if held := [it.target.name for it in routes if it.way == "held"]:
        sentences.append(
            f"In {joined(held)}, a job could preempt other people's, so none was let run and the "
            f"checks that need one were skipped. {REMEDY}"
        )
    return " ".join(sentences)
