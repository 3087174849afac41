---
# These follow the lab_* variables. Null leaves the choice to the lab.
twin_lab: "{{ lab_name | default(none) }}"
twin_slurm_conf: "{{ lab_slurm_conf | default(none) }}"
twin_site_conf: "{{ lab_site_conf | default(none) }}"
twin_site_nodes: "{{ lab_site_nodes | default(none) }}"
twin_site_accounts: "{{ lab_site_accounts | default(none) }}"
twin_site_qos: "{{ lab_site_qos | default(none) }}"
twin_site_user: "{{ lab_site_user | default(none) }}"
twin_site_inventory: "{{ lab_site_inventory | default(none) }}"
twin_site_programs: "{{ lab_site_programs | default(none) }}"
twin_site_job: "{{ lab_site_job | default(none) }}"
# Whether checks follow. If not, a Lua script that does not load stops the run.
twin_is_checked: false
