"""The containers of the running lab that lab_name names, grouped by role."""

from typing import Any

from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.utils.vars import load_extra_vars

from slurmlab.app.action import LAB_CONNECTION
from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import LabError
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import DAEMONS

DOCUMENTATION = """
name: slurmlab_containers
short_description: The containers of a running lab
description: >-
  Groups them as controller, database, login and compute, all within lab. Each also answers to its
  short name, such as n1.
"""


class InventoryModule(BaseInventoryPlugin):
    NAME = "slurmlab_containers"

    def parse(self, inventory: Any, loader: Any, path: Any, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        inventory.add_group("lab")
        inventory.set_variable("lab", "ansible_connection", LAB_CONNECTION)
        inventory.set_variable("lab", "ansible_python_interpreter", "/usr/bin/python3")
        for role in DAEMONS:
            inventory.add_child("lab", inventory.add_group(role))
        try:
            members = Lab(Variables(load_extra_vars(loader)).name).members()
        except LabError:
            return  # The playbooks name the trouble, with its remedy.
        for host, member in members.items():
            if member.running:
                inventory.add_host(member.container, group=member.role)
                # With a group of one, `-l n1` finds it, and `all` still has it once.
                inventory.add_host(member.container, group=inventory.add_group(host))
