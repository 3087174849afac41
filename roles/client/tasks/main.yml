---
# Situations that need other settings get labs of their own, each started by playbooks/up.yml.
- name: Put the client through the situations
  lab_client:
