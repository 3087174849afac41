---
name: Maestro
pip: [maestrowf==1.2.1, "setuptools<81"]
run: bash adapter.sh
poll_seconds: 1
