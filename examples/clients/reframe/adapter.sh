#!/bin/bash
# ReFrame exits 1 for a failed test and for a crash alike. Its report tells them apart.
export RFM_POLL_RATE_MAX=1 RFM_POLL_RATE_MIN=1
reframe --config-file settings.py --checkpath check.py --run --report-file report.json
python - <<'PYTHON'
import json

cases = json.load(open("report.json"))["runs"][-1]["testcases"]
if all(case["result"] in ("pass", "success") for case in cases):
    print("succeeded")
elif not any(case["fail_severe"] or case["result"] in ("abort", "aborted") for case in cases):
    print("failed")
PYTHON
