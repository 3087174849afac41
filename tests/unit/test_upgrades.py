"""Which upgrades Slurm supports, the stages of one, and reading a dump."""

import bz2
import gzip
import lzma
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import InputError
from slurmlab.results.model import Check, Result
from slurmlab.slurm.releases import Release
from slurmlab.slurm.upgrades import bridge, is_supported, protocol_of, release_of, why_unsupported
from slurmlab.upgrades.dump import survey
from slurmlab.upgrades.plan import Build, Plan

# From the table in Slurm's guide to upgrades.
PRIOR = {
    "23.11": "23.02 22.05",
    "24.05": "23.11 23.02",
    "24.11": "24.05 23.11 23.02",
    "26.05": "25.11 25.05 24.11",
    "26.11": "26.05 25.11 25.05",
}


@pytest.mark.parametrize("new", PRIOR)
def test_the_window_is_slurms(new):
    older = (release_of(it) for it in range(31, protocol_of(Release.parse(new))))

    assert {str(it) for it in older if is_supported(it, Release.parse(new))} == {
        *PRIOR[new].split()
    }


@given(st.integers(31, 60), st.integers(0, 20))
def test_a_bridge_has_only_steps_that_slurm_supports(number, distance):
    old, new = release_of(number), release_of(number + distance)

    assert protocol_of(old) == number
    assert all(is_supported(*it) for it in pairwise([old, *bridge(old, new), new]))
    assert bool(bridge(old, new)) == bool(why_unsupported(old, new))


def test_a_long_way_is_named_step_by_step():
    assert "22.05 and then 23.11 and then 25.05." in why_unsupported(
        Release(20, 11), Release(26, 5)
    )


def test_only_the_last_step_of_a_chain_is_gone_back_from():
    builds = [Build(it, it, "") for it in ("24.11.5", "26.05.1", "26.05.5")]

    stages = {it.name: it.skip for it in Plan(builds).stages(nodes=1)}

    assert list(stages)[5:7] == ["1-finished", "2-before"]
    assert [name for name in stages if "restored" in name] == ["2-unrestored", "2-restored"]
    assert [name for name in stages if stages[name]] == [
        *("2-unrestored", "2-commands-first", "2-controller-first")
    ]


def test_a_stage_whose_checks_were_all_skipped_keeps_a_run_from_passing():
    checks = [
        Check("a", "", "passed", covers=["stage a"]),
        Check("b", "", "skipped", covers=["stage b"]),
    ]

    result = Result(checks=checks, asked=["stage a", "stage b"])

    assert (result.verdict, result.unproven) == (
        "inconclusive",
        ["These stages were not reached: b."],
    )


HEAD = b"/*M!999999\\- enable the sandbox mode */ \n-- MariaDB dump 10.19\n"
FOOT = b"/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;\n\n-- Dump completed\n"


def table(name, rows=b"(1)"):
    return (
        b"DROP TABLE IF EXISTS `%s`;\nCREATE TABLE `%s` (\n  `a` text\n) ENGINE=InnoDB;\n"
        b"INSERT INTO `%s` VALUES\n%s;\n" % (name, name, name, rows)
    )


def read(folder, content):
    (folder / "dump").write_bytes(content)
    return survey(folder / "dump")


def sql_of(dump):
    return b"".join(dump.sql(set()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dumps")


@given(st.lists(st.binary(max_size=30), max_size=5), st.booleans(), st.booleans())
def test_rows_reach_the_server_as_they_are(folder, values, is_packed, has_bom):
    tricky = [b"USE `x`;", b"DEFINER=`a`@`b`", b"utf8mb4_0900_ai_ci", *values]
    escaped = (it.replace(b"\n", b"\\n").replace(b"\r", b"\\r") for it in tricky)
    body = table(b"cluster_table") + table(
        b"x_job_table", b",\n".join(b"('%s')" % it for it in escaped)
    )
    content = b"\xef\xbb\xbf" * has_bom + HEAD + body + FOOT

    dump = read(folder, gzip.compress(content) if is_packed else content)

    assert sql_of(dump) == b"\n-- MariaDB dump 10.19\n" + body + FOOT
    assert dump.telling == table(b"cluster_table").partition(b"\n")[2]


@given(st.data(), st.booleans())
def test_a_dump_that_is_cut_anywhere_is_refused(folder, data, is_packed):
    tables = HEAD + table(b"cluster_table") + table(b"user_table")
    content = gzip.compress(tables + FOOT) if is_packed else tables

    with pytest.raises(InputError):
        read(folder, content[: data.draw(st.integers(0, len(content) - 1))])


@given(st.binary(max_size=200))
def test_any_other_bytes_are_refused_and_not_quoted(folder, content):
    with pytest.raises(InputError) as caught:
        read(folder, content + b"secret")

    assert "secret" not in str(caught.value)


def test_only_slurms_database_is_loaded_and_nothing_about_the_server(folder):
    server = (
        b"SET @@GLOBAL.GTID_PURGED='a:1,\nb:2';\n"
        b"CHANGE MASTER TO MASTER_HOST='far';\nSTART SLAVE;\n"
        b"CREATE DATABASE /*!32312 IF NOT EXISTS*/ `mysql`;\nUSE `mysql`;\n" + table(b"global_priv")
    )
    own = table(b"cluster_table").replace(b"InnoDB", b"InnoDB COLLATE=utf8mb4_0900_ai_ci")
    content = HEAD + server + b"USE `acct`;\n" + own + b"USE `zoo`;\n" + table(b"far") + FOOT

    sql = sql_of(read(folder, content.replace(b"\n", b"\r\n")))

    assert not [it for it in (b"far", b"GTID", b"b:2", b"SLAVE", b"USE", b"priv") if it in sql]
    assert b"COLLATE=utf8mb4_general_ci" in sql
    assert sql.count(b"\n") == content.count(b"\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (bz2.compress(HEAD), "bzip2"),
        (lzma.compress(HEAD), "xz"),
        (gzip.compress(gzip.compress(HEAD)), "gzipped twice"),
        (HEAD.decode().encode("utf-16"), "UTF-16"),
        (b"# To edit this file\nCluster - 'heron':Fairshare=1\n", "lab_site_accounts"),
        (HEAD + table(b"wp_posts") + FOOT, "not Slurm's"),
        (HEAD + b"USE `a`;\n%sUSE `b`;\n%s" % ((table(b"cluster_table"),) * 2) + FOOT, "several"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_another_kind_of_file_is_named(folder, content, message):
    with pytest.raises(InputError, match=message):
        read(folder, content)


def test_one_long_line_takes_little_memory(folder):
    content = gzip.compress(HEAD + table(b"cluster_table") + table(b"x", b"(1)," * 10**7) + FOOT, 1)

    tracemalloc.start()
    size = sum(map(len, read(folder, content).sql(set())))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert size > 4 * 10**7
    assert peak < 10**7
