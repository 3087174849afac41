---
# These follow the lab_* variables. Null leaves the choice to the lab.
client_lab: "{{ lab_name | default(none) }}"
client_client: "{{ lab_client | default(none) }}"
client_situations: "{{ lab_situations | default(none) }}"
client_slurm: "{{ lab_slurm | default(none) }}"
client_base: "{{ lab_base | default(none) }}"
client_slurm_conf: "{{ lab_slurm_conf | default(none) }}"
client_parallel: "{{ lab_parallel | default(none) }}"
client_keep: "{{ lab_keep | default(none) }}"
client_report_dir: "{{ lab_report_dir | default(none) }}"
