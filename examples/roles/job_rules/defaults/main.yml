---
# The time limit of a job that asks for none.
job_rules_minutes: 30
