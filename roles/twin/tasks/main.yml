---
- name: Make a scenario of the site's slurm.conf
  lab_twin:
    name: "{{ twin_lab }}"
    slurm_conf: "{{ twin_slurm_conf }}"
    site_conf: "{{ twin_site_conf }}"
    site_nodes: "{{ twin_site_nodes }}"
    site_accounts: "{{ twin_site_accounts }}"
    site_qos: "{{ twin_site_qos }}"
    site_user: "{{ twin_site_user }}"
    site_inventory: "{{ twin_site_inventory }}"
    site_programs: "{{ twin_site_programs }}"
    site_job: "{{ twin_site_job }}"
    image: "{{ twin_image }}"
    checked: "{{ twin_is_checked }}"
  when: twin_site_conf is truthy
