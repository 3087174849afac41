"""Inventories in which Ansible would drop a promise, read by Ansible itself."""

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.vars.manager import VariableManager

from slurmlab.app import inventory_slips
from slurmlab.core.errors import InputError

HEAD = "login:\n  hosts:\n    hpc:\n"
FORTY = "{partitions: {main: {TotalNodes: 40}}}"
ONE = "{partitions: {gpu: {TotalNodes: 1}}}"
SOUND = f"{HEAD}  vars:\n    site_expect: {FORTY}\n"


def check(folder, files):
    if not AnsibleCollectionConfig.collection_finder:
        init_plugin_loader()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    loader = DataLoader()
    sources = [str(folder / it) for it in files if it.startswith("site")]
    inventory = InventoryManager(loader, sources)
    used = VariableManager(loader, inventory).get_vars(host=inventory.get_host("hpc"))
    extra = [folder / it for it in files if it == "extra.yml"]
    for file in extra:
        used |= loader.load_from_file(str(file))
    inventory_slips.require_none(inventory, loader, extra, "hpc", used)
    return used


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD}  vars:\n    site_expect:\n    slurm: '24.11'\n", "Indent it under site_expect"),
        (f"{SOUND}    qos: {{long: {{MaxWall: 7-0}}}}\n", "qos would be ignored"),
        (f"{HEAD}  vars:\n    partitions: {{main: {{State: UP}}}}\n", "partitions would be"),
        (f"{SOUND}    high: {{MaxTime: 1-0}}\n", "high would be ignored"),
        (f"{SOUND}    PreemptMode: CANCEL\n", "PreemptMode would be ignored"),
        (f"{HEAD}  vars:\n    site: {{expect: {FORTY}}}\n", "Write site_expect as one name"),
        (f"{HEAD}  vars:\n    expect: {FORTY}\n", "Call it site_expect"),
        (f"{HEAD}  vars:\n  site_expect: {FORTY}\n", "site_expect would be ignored"),
        (f"{HEAD}  var:\n    site_expect: {FORTY}\n", "var would be ignored"),
        (f"{HEAD}    site_expect: {FORTY}\n", "taken for a host"),
        (f"{HEAD}site_expect: {FORTY}\n", "taken for a group"),
        (f"{SOUND}slurm: '24.11'\n", "slurm would be ignored"),
        (f"{HEAD}  vars:\n    sites_expect: {FORTY}\n", "Did you mean site_expect?"),
        (f"{HEAD}  vars:\n    site-expect: {FORTY}\n", "Did you mean site_expect?"),
        (f"{HEAD}  vars:\n    expect_site: {FORTY}\n", "Did you mean site_expect?"),
        (f"{SOUND}    site_expect: {ONE}\n", "line 6: site_expect is given twice"),
        (f"{SOUND}  vars:\n    site_folder: /x\n", "vars is given twice"),
        (f"{SOUND}{HEAD}", "login is given twice"),
        (SOUND.replace("}}}", "}}, partitions: {}}"), "partitions is given twice"),
        (SOUND.replace("hpc:", f"hpc: {{site_expect: {ONE}}}"), "replace it as a whole"),
        (f"{SOUND}all:\n  vars:\n    site_expect: {ONE}\n", "vars of all: this site_expect"),
        (f"{HEAD}logins:\n  vars:\n    site_expect: {FORTY}\n", "to no host of the group login"),
    ],
)
def test_a_slip_in_one_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        check(tmp_path, {"site.yml": text})

    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"host_vars/hpc.yml": f"site_expect: {ONE}"}, "site.yml, vars of login: this"),
        ({"group_vars/login/a.yml": f"site_expect: {ONE}"}, "replace it as a whole"),
        ({"group_vars/logn.yml": f"site_expect: {ONE}"}, "is given for logn"),
        ({"group_vars/login.yml": f"vars:\n  site_expect: {ONE}"}, "Outdent it"),
        ({"site2.yml": SOUND.replace(FORTY, ONE)}, "replace it as a whole"),
        ({"site2.ini": "[login]\nhpc site_expect=\"{'slurm': '24.11'}\""}, "replace it as a whole"),
        ({"group_vars/login/more.cfg": f"site_expect: {ONE}"}, "reads only .yml"),
        ({"groups_vars/login.yml": f"site_expect: {ONE}"}, "a folder called group_vars"),
        ({"site2.ini": "[login]\nhpc\n[login:vars]\nsite_policies=[]\nsite_policies=[]"}, "twice"),
        ({"extra.yml": f"site_expect: {ONE}"}, "replace it as a whole"),
    ],
)
def test_a_promise_that_another_file_replaces_is_refused(tmp_path, files, message):
    with pytest.raises(InputError) as caught:
        check(tmp_path, {"site.yml": SOUND, **files})

    assert message in str(caught.value)


@pytest.mark.parametrize(
    "files",
    [
        {"site.yml": SOUND},
        {"site.yml": SOUND.replace("hpc:", "hp[c:d]:")},
        {"site.yml": f"{SOUND}    colour: red\n    colour: blue\n    site_targets:\n"},
        {"site.yml": SOUND, "group_vars/all.yml": "slurm_conf: {A: 1}\npartitions: [a]\nsuite: x"},
        {"site.yml": SOUND, "host_vars/hpc.yml": f"site_expect: {FORTY[:-1]}, slurm: '24.11'}}"},
        {"site.yml": SOUND, "group_vars/login.yml.bak": f"site_expect: {ONE}"},
        {"site.yml": f"{HEAD}      site_expect: {FORTY}\n    other:\n      site_expect: {ONE}\n"},
        {"site.ini": "[login]\nhpc\n", "group_vars/login.yml": f"site_expect: {FORTY}"},
    ],
)
def test_an_inventory_that_loses_nothing_is_taken(tmp_path, files):
    assert check(tmp_path, files)["site_expect"]["partitions"] == {"main": {"TotalNodes": 40}}
