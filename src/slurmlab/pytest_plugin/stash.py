"""What the plugin keeps in pytest's stashes, and the name under which it judges a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from slurmlab.cluster.protocol import CheckContext, Cluster

CLUSTER: pytest.StashKey[Cluster] = pytest.StashKey()
CONTEXT: pytest.StashKey[CheckContext] = pytest.StashKey()
# A plugin of this name is registered in a run whose tests are all checks.
CHECKS_PLUGIN = "slurmlab-checks"
