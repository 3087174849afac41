---
name: careless
run: bash client.sh
arrays: true
copies: true
