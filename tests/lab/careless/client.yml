---
name: careless
run: python client.py
arrays: true
copies: true
