---
# pytest groups the checks by scenario, and has the role scenario applied for each group.
- name: Run the checks
  lab_checks:
    name: "{{ verify_lab }}"
    slurm: "{{ verify_slurm }}"
    base: "{{ verify_base }}"
    packages: "{{ verify_packages }}"
    pip: "{{ verify_pip }}"
    roles: "{{ verify_roles }}"
    nodes: "{{ verify_nodes }}"
    clock: "{{ verify_clock }}"
    mounts: "{{ verify_mounts }}"
    scenarios: "{{ verify_scenarios }}"
    slurm_conf: "{{ verify_slurm_conf }}"
    checks: "{{ verify_checks }}"
    pytest_args: "{{ verify_pytest_args }}"
    expect: "{{ verify_expect }}"
    parallel: "{{ verify_parallel }}"
    report_dir: "{{ verify_report_dir }}"
