"""report.html and matrix.html: single files that need no script, in which all text is escaped."""

import base64
import hashlib
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2

from slurmlab.results.compare import checks_by_id
from slurmlab.results.matrix import Matrix
from slurmlab.results.model import Result
from slurmlab.results.summary import proof_line, twin_title
from slurmlab.results.timeline import lay_out
from slurmlab.results.topics import case_of, sentence_of, topics_of

TEMPLATES = Path(__file__).with_name("templates")
SIGNS = {"passed": "✔", "failed": "✖", "inconclusive": "?", "skipped": "○"}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(signs=SIGNS, distinct=_distinct, lay_out=lay_out)
    environment.globals.update(proof_line=proof_line, twin_title=twin_title)
    environment.globals.update(topics_of=topics_of, way_up=_way_up)
    environment.globals.update(sentence_of=sentence_of, case_of=case_of)
    # By this digest, a page allows our one script and no other.
    script = (TEMPLATES / "search.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(script=script, script_digest=digest)
    return environment


def _distinct(commands: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """Return each command once, in order, with all the times at which it was run."""
    runs: dict[str, list[dict[str, Any]]] = {}
    for entry in commands:
        runs.setdefault(entry["command"], []).append(entry)
    return runs


def _way_up(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return an upgrade's events up to the first stage after its last `finished`, without gates."""
    stages = [it for it in events if it["kind"] == "mark" and it["state"] == "stage"]
    ends = [then["at"] for it, then in pairwise(stages) if it["detail"].endswith("finished")]
    has_way_back = ends and not stages[-1]["detail"].endswith("finished")
    kept = (it for it in events if not has_way_back or it["at"] < ends[-1])
    return [it for it in kept if (it["kind"], it["state"]) != ("mark", "gate")]


def report_page(result: Result) -> bytes:
    name = "site.html" if result.site else "upgrade.html" if result.upgrade else "report.html"
    page = _environment().get_template(name).render(result=result)
    return page.encode(errors="replace")


def matrix_page(matrix: Matrix) -> bytes:
    template = _environment().get_template("matrix.html")
    page = template.render(matrix=matrix, table=checks_by_id(matrix.results))
    return page.encode(errors="replace")
