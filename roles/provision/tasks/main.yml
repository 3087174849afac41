---
# They run on a lab of their own. The role scenario gives what they changed to every other lab.
- name: Apply your roles, unless their inputs are unchanged
  lab_provision:
    name: "{{ provision_lab }}"
    roles: "{{ provision_roles }}"
    nodes: "{{ provision_nodes }}"
    scenarios: "{{ provision_scenarios }}"
    image: "{{ provision_image }}"
  when: provision_roles is not none
  register: provision_done
