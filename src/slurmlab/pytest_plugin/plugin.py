"""The pytest plugin's entry point.

pytest loads it in every project that has slurmlab installed. So the imports that bring in Docker
and Ansible wait until a run turns out to use a lab.
"""

from pathlib import Path

import pytest

from slurmlab.cluster.options import PYTEST_OPTIONS
from slurmlab.core import channel
from slurmlab.pytest_plugin.stash import CHECKS_PLUGIN, CLUSTER

pytest_plugins = ["slurmlab.pytest_plugin.fixtures", "slurmlab.pytest_plugin.short_names"]
VERDICT_PLUGIN = "slurmlab-verdict"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("slurmlab")
    for it in PYTEST_OPTIONS:
        if it.in_pytest == "flag":
            group.addoption(it.flag, action="store_const", const="yes", help=it.help)
        else:
            group.addoption(it.flag, help=it.help)
        if it.in_pytest == "ini":
            parser.addini(it.variable, it.help)
        elif it.in_pytest == "ini paths":
            parser.addini(it.variable, it.help, type="paths")
    group.addoption("--lab-shuffle", metavar="SEED", help="Run the checks in a random order.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "scenario(*names): the scenarios that a check runs in")
    config.addinivalue_line("markers", "portable(over, needs): it runs on twins and sites too")
    config.addinivalue_line("markers", "stage(*names): the stages of an upgrade that it runs after")
    if folder := channel.request().get("share"):
        from slurmlab.pytest_plugin.sharing import Share

        config.pluginmanager.register(Share(Path(folder)))
    if config.getoption("lab_report_dir"):
        give_verdict(config)


def give_verdict(config: pytest.Config) -> None:
    """Make every test of this run a check: it gets a cluster, and an outcome in the result."""
    from slurmlab.pytest_plugin.planner import Planner
    from slurmlab.pytest_plugin.selection import Selection
    from slurmlab.pytest_plugin.verdict import Verdict

    if not config.pluginmanager.has_plugin(CHECKS_PLUGIN):
        judge = Planner if channel.request().get("only_plans") else Verdict
        config.pluginmanager.register(judge(config), VERDICT_PLUGIN)
        config.pluginmanager.register(Selection(config), CHECKS_PLUGIN)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    # Another project may have a marker of its own by one of these names.
    uses_lab = {"lab_bench", "lab_test"} & {*metafunc.fixturenames}
    is_ours = uses_lab or metafunc.config.pluginmanager.has_plugin(CHECKS_PLUGIN)
    if "upgrade" in channel.request():
        from slurmlab.pytest_plugin.selection import multiply_by_stages

        multiply_by_stages(metafunc)
    elif is_ours and any(map(metafunc.definition.get_closest_marker, ("scenario", "portable"))):
        from slurmlab.pytest_plugin.selection import multiply

        multiply(metafunc)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Tell a project's own tests what the lab did, as the verdict's summary does for checks."""
    config = terminalreporter.config
    if CLUSTER in config.stash and not config.pluginmanager.has_plugin(CHECKS_PLUGIN):
        for note in config.stash[CLUSTER].notes:
            terminalreporter.write_line(f"slurmlab: {note}")
