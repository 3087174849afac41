"""Which playbook uses which variable, and what becomes of one that it does not use."""

CHOOSE_SCENARIOS = "Choose with lab_scenarios."
CHOOSE_SITUATIONS = "Choose with lab_situations."
# Ignoring one of these would run something other than what was asked for.
MIX_UPS = {
    ("lab", "lab_scenario"): CHOOSE_SCENARIOS,
    ("matrix", "lab_scenario"): CHOOSE_SCENARIOS,
    ("lab", "lab_client"): "Judge a client with playbooks/client.yml.",
    ("lab", "lab_situations"): "Judge a client with playbooks/client.yml.",
    ("client", "lab_scenario"): CHOOSE_SITUATIONS,
    ("client", "lab_scenarios"): CHOOSE_SITUATIONS,
    ("client", "lab_pytest_args"): CHOOSE_SITUATIONS,
    ("client", "lab_checks"): "Run checks with lab.yml.",
    ("client", "lab_expect"): "A client is held to the same on every release.",
    ("client", "lab_site_conf"): "A client is judged on the kit's own cluster.",
    ("scenario", "lab_site_conf"): "up.yml switches a running lab to a twin.",
    ("up", "lab_scenarios"): "Choose one with lab_scenario.",
    ("scenario", "lab_scenarios"): "Choose one with lab_scenario.",
    **{
        (playbook, "lab_write_expect"): "playbooks/accept.yml writes what a real site is."
        for playbook in ("lab", "matrix", "client", "up", "scenario")
    },
}
OF_CHECKS = ("lab_checks", "lab_expect", "lab_pytest_args", "lab_situations")
# No verdict depends on these, and one file of variables may serve several playbooks.
# So they are only named, with the reason.
UNUSED = {
    "up": dict.fromkeys(OF_CHECKS, "it checks nothing"),
    "scenario": dict.fromkeys(OF_CHECKS, "it checks nothing")
    | dict.fromkeys(("lab_base", "lab_client", "lab_slurm"), "the lab keeps its image"),
    "client": dict.fromkeys(("lab_mounts", "lab_nodes"), "the kit lays out its own labs"),
}
ACCEPT_USES = ("lab_checks", "lab_pytest_args", "lab_report_dir", "lab_write_expect")
