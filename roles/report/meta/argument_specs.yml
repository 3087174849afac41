---
argument_specs:
  main:
    short_description: Look after a run's results
    description: >-
      Its task files clear the last run's results, record why a run stopped, and give the verdict.
    options:
      report_lab: {type: raw, description: The same as lab_name.}
      report_report_dir: {type: raw, description: The same as lab_report_dir.}
      report_is_private:
        type: bool
        description: Whether only this user may read the results, as those of a twin need.
