import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core import textyaml
from slurmlab.core.errors import InputError

CLEAN = (
    "slurm_conf:\n  PreemptMode: OFF\n  Flags:\n    - a\n\npartitions:\n  low: {MaxTime: 1:30:00}\n"
)
EXPECTED = {
    "slurm_conf": {"PreemptMode": "OFF", "Flags": ["a"]},
    "partitions": {"low": {"MaxTime": "1:30:00"}},
}
words = st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=12)
documents = st.recursive(
    words | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("\n", " \t\n\t\n"),
        f"---\n{CLEAN}---\n",
    ],
    ids=["clean", "bom", "crlf", "tab-indent", "tab-after-colon", "blanks", "markers"],
)
def test_files_as_people_save_them_read_the_same(tmp_path, saved):
    (tmp_path / "file.yml").write_bytes(saved.encode())
    assert textyaml.load(tmp_path / "file.yml") == EXPECTED


@given(documents)
def test_quoted_text_comes_back_unchanged(document):
    assert textyaml.parse(json.dumps(document), "f") == document


@given(st.text("ab:-[]{},&*!|>#'\" \t\n<?", max_size=30))
def test_any_text_is_read_or_refused_by_name(text):
    try:
        assert isinstance(textyaml.parse(text, "f.yml"), str | list | dict | None)
    except InputError as error:
        assert str(error).startswith("f.yml")


def test_only_an_unquoted_null_is_nothing():
    assert textyaml.parse("a: null\nb: 'null'\nc:\n", "f") == {"a": None, "b": "null", "c": None}


def test_anchors_share_settings():
    read = textyaml.parse("a: &base {X: 1, Y: 2}\nb: {<<: *base, Y: 3}", "f")
    assert read["b"] == {"X": "1", "Y": "3"}


def test_the_first_of_several_anchors_wins():
    read = textyaml.parse("a: &a {X: 1}\nb: &b {X: 2, Y: 2}\nc: {<<: [*a, *b]}", "f")
    assert read["c"] == {"X": "1", "Y": "2"}


def test_a_tag_for_text_is_read():
    assert textyaml.parse("[!unsafe '{{ a }}', !!str null]", "f") == ["{{ a }}", "null"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", "line 2: a is given twice"),
        ("p: {AllowQos: a,b}", "'b' has no value. Quote a value that has commas"),
        ("p: {Nodes: n[1-2]}", "needs quotes"),
        ("a: {{ 6*7 }}", "Quote a value that has braces"),
        ("a:\n  b: 1\n\tc: 2", "line 3: indented with both tabs and spaces"),
        ("a:\xa01\nb: 2", "no-break spaces"),
        ("a: 1\n---\nb: 2", "a second document"),
        ("[" * 30 + "]" * 30, "nested deeper than the limit"),
        ("[" * 100_000, "nest"),
        (BOMB, "more than the limit"),
        (f"a: &a {'x' * 500_000}\nb: [{'*a,' * 90_000}]", "line 2: with its aliases, more than"),
        (f"a: &a\n  ? {'x' * 500_000}\n  : 1\nb: [{'*a,' * 40_000}]", "with its aliases"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(30)), "deeper"),
        ("a: !vault x", "Put a secret setting into lab_slurm_conf"),
    ],
    ids=[
        "twice",
        "comma",
        "range",
        "braces",
        "mixed",
        "nbsp",
        "documents",
        "deep",
        "deeper",
        "bomb",
        "long-text",
        "long-key",
        "deep-aliases",
        "vault",
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        textyaml.parse(text, "f")


@pytest.mark.parametrize(
    ("content", "message"),
    [("a: b".encode("utf-16"), "Save it as UTF-8"), (b"#" * 2_000_000, "limit of 1 MiB")],
    ids=["utf-16", "huge"],
)
def test_unreadable_files_are_named(tmp_path, content, message):
    (tmp_path / "f.yml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        textyaml.load(tmp_path / "f.yml")
