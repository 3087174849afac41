"""The command and the Ansible actions' base, which put the other layers to work."""
