"""A user's own Ansible roles. They run once, and what they changed is given to every lab."""
