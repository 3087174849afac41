---
# The playbook that is running, without .yml.
preflight_playbook: lab
