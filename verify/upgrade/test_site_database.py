"""The site's own database has as much in it after its conversion as before."""

import pytest

from slurmlab.upgrades.conversion import COUNTS


@pytest.mark.stage("site-database")
@pytest.mark.parametrize("what", COUNTS, ids=lambda it: it.replace(" ", "-"))
def test_the_conversion_loses_nothing(upgrade, what):
    conversion = upgrade.conversion
    if conversion["refusal"]:
        pytest.skip("the database was not converted")

    assert conversion["after"][what] == conversion["before"][what]
