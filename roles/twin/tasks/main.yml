---
# twin_image: the image whose Slurm decides which of the site's settings it takes.
- name: Make a scenario of the site's slurm.conf
  lab_twin:
    image: "{{ twin_image }}"
  when: lab_site_conf is defined
