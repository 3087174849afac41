---
# pytest groups the checks by scenario, and runs playbooks/scenario.yml for each group.
- name: Run the checks
  lab_pytest:
