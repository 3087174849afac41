"""Tells when a job or an array has finished, and how. docs/poller.md describes it."""

from slurmlab.poller.poller import ArrayPoller
from slurmlab.poller.queries import Reply, Runner, run_locally
from slurmlab.poller.status import ArrayStatus, Summary

__all__ = ["ArrayPoller", "ArrayStatus", "Reply", "Runner", "Summary", "run_locally"]
