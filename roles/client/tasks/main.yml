---
# Situations that need other settings get labs of their own, each started by playbooks/up.yml.
- name: Put the client through the situations
  lab_client:
    name: "{{ client_lab }}"
    client: "{{ client_client }}"
    situations: "{{ client_situations }}"
    slurm: "{{ client_slurm }}"
    base: "{{ client_base }}"
    slurm_conf: "{{ client_slurm_conf }}"
    parallel: "{{ client_parallel }}"
    keep: "{{ client_keep }}"
    report_dir: "{{ client_report_dir }}"
