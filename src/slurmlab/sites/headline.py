"""What a site's verdict rests on, in the sentences that follow it."""

from collections.abc import Iterable

from slurmlab.core.sentences import joined
from slurmlab.results.model import Result
from slurmlab.results.summary import plural
from slurmlab.sites.inventory import Site
from slurmlab.sites.routes import REMEDY, Route

KINDS = ("promise", "target", "policy")
NODES_CHECK = "::test_nodes_are_in_service"


def headline(
    result: Result, site: Site, nodes: int, nodes_used: int, routes: Iterable[Route]
) -> str:
    doubtful = (check for check in result.checks if check.outcome == "inconclusive")
    checked = result.judged_entries - {entry for check in doubtful for entry in check.covers}
    counts = []
    for kind in KINDS:
        asked = [it for it in result.asked or () if it.startswith(f"{kind} ")]
        counts.append(f"{len(checked.intersection(asked))} of {len(asked)} {plural(kind)}")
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
    pair = site.preemption
    if pair and not any(it.scenario == pair.reservation for it in result.judged):
        lacks_consent = pair.reservation not in site.agreed
        why = f", since site_consent does not name {pair.reservation}" * lacks_consent
        sentences.append(f"Preemption was not checked{why}.")
    own = [it for it in result.checks if not it.id.startswith("verify/")]
    if skipped := sum(it.outcome == "skipped" for it in own):
        sentences.append(f"Of your own {len(own)} checks, {skipped} were skipped.")
    return " ".join(sentences)
