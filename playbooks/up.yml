---
- name: Start a lab, and leave it running
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Check the variables and the host
      ansible.builtin.import_role:
        name: preflight
      vars:
        preflight_playbook: up

    - name: Claim the name
      lab_claim:
        to: keep

    - name: Build the image
      ansible.builtin.import_role:
        name: image

    - name: Make the twin, if there is a site's slurm.conf
      ansible.builtin.import_role:
        name: twin
      vars:
        twin_image: "{{ image_built.tag }}"

    - name: Start the containers
      ansible.builtin.import_role:
        name: cluster
      vars:
        cluster_image: "{{ image_built.tag }}"

    - name: Apply the scenario
      ansible.builtin.import_role:
        name: scenario
