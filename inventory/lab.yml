---
plugin: slurmlab_containers
