---
# Whether a lab that has stopped comes back as it was. Checks need the scenario as it is written.
scenario_resumes: true
# Whether a user's changes, jobs and records are saved before a switch. Between checks there are none.
scenario_saves: true
# A file that also gets the sentences on what was saved and ended, for a caller that hides the output.
scenario_notices: ""
