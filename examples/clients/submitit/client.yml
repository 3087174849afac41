---
name: submitit
pip: [submitit==1.5.4]
run: python adapter.py
arrays: true
copies: true
poll_seconds: 2
