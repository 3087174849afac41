---
name: slurmlab.poller
# The folder slurmlab/ beside this file links to the poller, which needs no other package.
python: "3.11"
run: python adapter.py
arrays: true
copies: true
poll_seconds: 1
