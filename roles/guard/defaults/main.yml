---
# This role has no variables.
{}
