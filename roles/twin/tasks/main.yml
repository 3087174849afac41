---
# twin_image: the image whose Slurm decides which of the site's settings it takes.
# twin_is_checked: whether checks follow. If not, a Lua script that does not load stops the run.
- name: Make a scenario of the site's slurm.conf
  lab_twin:
    image: "{{ twin_image }}"
    is_checked: "{{ twin_is_checked | default(false) }}"
  when: lab_site_conf is defined
