"""Tells what must not be copied into a scenario, a log or a report."""

import re

SECRET_WORD = r"pass(?!ive)|pw\b|pwd|secret|token|(?<!wc)key|jw[kt]|credential|bearer"
SECRET_VALUE = re.compile(
    rf"(?i)[\w-]*(?:{SECRET_WORD})[\w-]*\s*=|://|\w:[^\s,]*@|(?=[\w+/]*\d)[a-z0-9+/]{{24,}}"
)
# Among these, license/keyshot=2 is no secret.
LISTS_OF_NAMES = {
    *("Account", "AllowAccounts", "AllowQos", "DenyAccounts", "DenyQos", "QOS", "Alternate"),
    "Features",
    "Gres",
    "Licenses",
    "Nodes",
    "PriorityWeightTRES",
    "TRESBillingWeights",
}


def is_secret(key: str, value: str = "") -> bool:
    """Return whether a setting looks secret. An address counts, since it may carry a password."""
    if key in LISTS_OF_NAMES:
        return False
    holds_one = not value.startswith("/") or "://" in value or "=" in value
    return bool(
        re.search(SECRET_WORD, key, re.I) or (holds_one and SECRET_VALUE.search(value[:2000]))
    )


def without_job_ids(text: str) -> str:
    """Return the text with job ids taken out. A node's reason may name somebody's job."""
    return re.sub(r"(?i)(job\s*(?:id)?\s*[=:#]?\s*)\d[\d_.]*", r"\1...", text)
