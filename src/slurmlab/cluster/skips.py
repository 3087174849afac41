"""How anything below pytest skips a check."""

from unittest import SkipTest


class NotApplicable(SkipTest):
    """The check does not apply to this cluster. pytest skips it, with this text as the reason."""
