"""junit.xml, for CI systems. An inconclusive check is an error there, so that it shows red."""

import re
from xml.etree import ElementTree

from slurmlab.results.model import Check, Result

ELEMENTS = {"failed": "failure", "inconclusive": "error", "skipped": "skipped"}


def to_junit(result: Result) -> bytes:
    checks = list(result.checks)
    if result.stopped or (result.verdict == "inconclusive" and not result.counts["inconclusive"]):
        checks.append(Check("run", "", "inconclusive", result.stopped or " ".join(result.unproven)))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=f"slurmlab {result.slurm}".strip(),
        timestamp=result.started,
        tests=str(len(checks)),
        failures=str(result.counts["failed"]),
        errors=str(sum(check.outcome == "inconclusive" for check in checks)),
        skipped=str(result.counts["skipped"]),
        time=f"{sum(check.seconds for check in checks):.1f}",
    )
    for check in checks:
        names = {"classname": _legal(check.scenario or "slurmlab"), "name": _legal(check.id)}
        case = ElementTree.SubElement(suite, "testcase", names, time=str(check.seconds))
        if check.outcome in ELEMENTS:
            reason = _legal(check.reason)
            headline = reason.partition("\n")[0]
            ElementTree.SubElement(case, ELEMENTS[check.outcome], message=headline).text = reason
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml


def _legal(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)
