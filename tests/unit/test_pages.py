"""The reports, as Chromium lays them out."""

import html
import json
import re
import shutil
import subprocess

import pytest

from slurmlab.results.matrix import Matrix
from slurmlab.results.model import Check, Result
from slurmlab.results.pages import matrix_page, report_page

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script>{{ 6*7 }}'
# The reports forbid other scripts, so a page of the test's own holds one in a frame.
INSPECTOR = """<iframe src="page.html" width="1200" height="800" SANDBOX onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  const search = page.querySelector('[type=search]');
  ACT;
  const onScreen = it => it.checkVisibility() && it.getBoundingClientRect().top < 800;
  document.querySelector('pre').textContent = JSON.stringify({
    text: page.body.innerText,
    firstScreen: all('h1, pre').filter(onScreen).map(it => it.innerText),
    foreign: all('script:not(:last-child), img, link, iframe').length,
    checks: all('.check > summary').filter(it => it.checkVisibility()).map(it => it.innerText),
    topics: all('.topics a').filter(onScreen).map(it => it.innerText.split(/\\s+/).join(' ')),
    canSearch: search?.checkVisibility(),
    links: all('a:not(.topics a)').map(it => it.getAttribute('href')),
    tooWide: page.documentElement.scrollWidth > 1200,
    bars: all('.bar').filter(onScreen).map(it => [it.innerText, it.scrollWidth <= it.clientWidth]),
  })"></iframe><pre></pre>"""


@pytest.fixture
def view(tmp_path):
    if not CHROMIUM:
        pytest.skip("neither chromium nor google-chrome is installed")

    def look(page, act="", has_scripts=True):
        sandbox = "" if has_scripts else "sandbox=allow-same-origin"
        inspector = INSPECTOR.replace("SANDBOX", sandbox).replace("ACT", act)
        (tmp_path / "page.html").write_bytes(page)
        (tmp_path / "inspector.html").write_text(inspector)
        argv = [
            *(CHROMIUM, "--headless", "--no-sandbox", "--allow-file-access-from-files"),
            *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
            *(f"--user-data-dir={tmp_path}/profile", "--dump-dom"),
            (tmp_path / "inspector.html").as_uri(),
        ]
        dom = subprocess.run(argv, capture_output=True, text=True, timeout=180, check=True).stdout
        return json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", dom, re.DOTALL)[1]))

    return look


def run_with_a_failure(exit_code="0:0"):
    steps = [(0, "RUNNING", "on n1"), (0.1, "PENDING", ""), (90, "RUNNING", "on n2")]
    events = [
        {"at": at, "kind": "job", "lane": MARKUP, "state": s, "detail": d} for at, s, d in steps
    ]
    events.append({"at": 0.1, "kind": "mark", "lane": "", "state": "preemption", "detail": MARKUP})
    failure = Check(
        "verify/a.py::test_bad", "s", "failed", f"job 1 is held {MARKUP}", about=MARKUP,
        rerun="pytest verify/a.py::test_bad", observed={"exit code": exit_code}, timeline=events,
        evidence="evidence/test_bad", evidence_files=["logs/a b.log"],
    )  # fmt: skip
    passes = [Check(f"verify/a.py::test_{n}", "s", "passed") for n in range(80)]
    return Result("26.05.5", slurm_conf={"Licenses": MARKUP}, checks=[*passes, failure])


def test_the_report_opens_on_the_verdict_and_the_failure(view):
    seen = view(report_page(run_with_a_failure()))

    verdict, reason, rerun = seen["firstScreen"]
    assert "failed on Slurm 26.05.5" in verdict
    assert reason == f"job 1 is held {MARKUP}"
    assert rerun == "pytest verify/a.py::test_bad"
    assert seen["links"] == ["evidence/test_bad/logs/a%20b.log"]
    assert seen["bars"] == [["RUNNING\non n1", True], ["PENDING", True], ["RUNNING\non n2", True]]
    assert f"▼1 {MARKUP}" in seen["text"]
    assert not seen["foreign"]
    assert not seen["tooWide"]


TOPICS = Result(
    checks=[
        Check("a.py::test_moves", "requeue-prolog", "passed", about="A retry moves\non."),
        Check("a.py::test_gives_way[x]", "preempt-qos", "failed", "the victim stayed"),
        Check("a.py::test_later", "preempt-grace", "skipped", "too old"),
    ]
)


@pytest.mark.parametrize("has_scripts", [True, False])
def test_topics_sentences_and_the_filter_need_no_script(view, has_scripts):
    page = report_page(TOPICS)

    whole = view(page, has_scripts=has_scripts)
    passed = view(page, "page.querySelector('[value=passed]').click()", has_scripts)

    assert whole["topics"] == ["✖ preempt 1 failed, 1 skipped", "✔ requeue 1 passed"]
    assert whole["checks"][0].startswith("✖ failed Gives way. preempt-qos, x")
    assert (len(whole["checks"]), whole["canSearch"]) == (3, has_scripts)
    assert passed["checks"] == ["✔ passed A retry moves on. requeue-prolog, 0.0 s"]


def test_the_search_looks_through_reasons_too(view):
    typing = (
        "search.value = 'STAYED qos'; search.dispatchEvent(new Event('input', {bubbles: true}))"
    )

    seen = view(report_page(TOPICS), typing)

    assert [it.split()[1] for it in seen["checks"]] == ["failed"]
    assert "1 of 3 checks" in seen["text"]


def test_the_matrix_says_what_differs(view):
    matrix = Matrix({"22.05": run_with_a_failure(), "26.05": run_with_a_failure(MARKUP)})

    seen = view(matrix_page(matrix))

    assert f"exit code: 0:0 on 22.05; {MARKUP} on 26.05." in seen["text"]
    assert "26.05/report.html" in seen["links"]
    assert not seen["foreign"]
