"""Gives ansible-doc each option of the one table, as a fragment such as lab_options.name."""

import json

from slurmlab.cluster.options import OPTIONS


class ModuleDocFragment:
    DOCUMENTATION = "options: {}"


for option in OPTIONS.values():
    lines = [option.help, f"It takes what the variable {option.variable} takes. Null means unset."]
    page = {"options": {option.name: {"description": lines, "type": "raw"}}}
    setattr(ModuleDocFragment, option.name.upper(), json.dumps(page))
