"""What an ordinary user's submission gets, by a site's own rules. No such job ever runs."""

import pytest

from slurmlab.sites.promises import Promise, field

# A site's rules can undo a hold, by giving the job a priority.
NEVER_RUNS = {"hold": True, "begin": "now+52weeks"}


@pytest.mark.portable("policies", on=("site", "twin"), starts=0)
def test_policy_holds(slurm, lab_place, lab_bench):
    """The job is accepted, changed or refused, as site_policies says."""
    policy, details = lab_place.subject, lab_bench.details

    if policy.refused is not None:
        details["Promised"] = f"refused with: {policy.refused}"
        tried = slurm.dry_run()
        # --test-only also refuses a job that would merely wait, so a real one has the last word.
        if tried.ok and "time" not in policy.options:
            pytest.fail("it was not refused")
        said = slurm.refusal(**NEVER_RUNS) if "time" in policy.options else tried.stderr
        details["Found"] = said = " ".join(said.split())
        if " ".join(policy.refused.split()) not in said:
            pytest.fail(f"it was refused, but not with {policy.refused!r}: {said}")
        return

    job = slurm.submit(**NEVER_RUNS)
    fields = job.record().fields
    job.cancel()

    promises = [Promise("job", "", key, value or "") for key, value in policy.changed.items()]
    found = {it.key: field(fields, it.key, f"site_policies: {policy.name}") for it in promises}
    details["Promised"] = " ".join(["accepted", *(f"{it.key}={it.words}" for it in promises)])
    details["Found"] = " ".join(["accepted", *map("=".join, found.items())])
    if not all(it.holds_for(found[it.key]) for it in promises):
        pytest.fail(f"promised {details['Promised']}, found {details['Found']}")
