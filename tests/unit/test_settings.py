import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import InputError
from slurmlab.slurm.settings import escape, merge, read_layer


def merged(*layers):
    return merge(read_layer(layer, "f") for layer in layers)


def test_a_scalar_replaces_and_null_removes_in_any_letter_case():
    below = {"KillWait": "5", "SchedulerParameters": ["a", "b"], "Novel": "1"}
    above = {"killwait": None, "SCHEDULERPARAMETERS": "c", "NOVEL": "2"}
    assert merged(below, above) == {"SchedulerParameters": "c", "NOVEL": "2"}


def test_a_list_merges_options_by_name():
    key = "SchedulerParameters"
    below, above = {key: "bf_interval=1,defer,x"}, {key: ["BF_interval=30", "-defer", "y, z"]}
    assert merged(below, above) == {key: "BF_interval=30,x,y,z"}


def test_removing_the_last_option_removes_the_key():
    assert merged({"PrologFlags": ["Alloc"]}, {"PrologFlags": ["-alloc"]}) == {}


def test_a_host_range_is_one_option():
    assert merged({"Nodes": ["a[1,2]", "b[1,2]"]}) == {"Nodes": "a[1,2],b[1,2]"}


@given(st.lists(st.lists(st.from_regex(r"-?[abc](=[0-9])?", fullmatch=True), max_size=4)))
def test_the_last_word_on_each_option_holds(layers):
    last = {option.lstrip("-")[0]: option for layer in layers for option in layer}
    result = merged(*({"Key": layer} for layer in layers)).get("Key")
    assert sorted(result.split(",") if result else []) == sorted(
        option for option in last.values() if not option.startswith("-")
    )


def test_values_that_ansible_parsed_are_spelt_by_their_key():
    parsed = {"preemptmode": False, "JobRequeue": True, "DisableRootJobs": False, "KillWait": 7}
    spelt = {"PreemptMode": "OFF", "JobRequeue": "1", "DisableRootJobs": "NO", "KillWait": "7"}
    assert merged(parsed) == spelt


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"PreemptExemptTime": 5400}, "quote it"),
        ({"KillWait": "1", "killwait": "2"}, "given twice"),
        ({"Licenses": "a\nSlurmUser=root"}, "line break"),
        ({"KillWait=5": None}, "Write settings as 'Key: value'"),
        ({"Licenses": {"a": "b"}}, "expected text, found a mapping"),
        ("KillWait=5", "expected lines of 'key: value'"),
    ],
)
def test_mistakes_are_named(layer, message):
    with pytest.raises(InputError, match=message):
        read_layer(layer, "f")


def test_slurm_conf_gets_text_as_text():
    assert escape("a b#c") == r'"a b\#c"'
    assert escape("$HOME{{x}}") == "$HOME{{x}}"
