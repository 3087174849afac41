---
name: ReFrame
pip: [reframe-hpc==4.10.4]
run: bash adapter.sh
arrays: true
copies: true
poll_seconds: 1
