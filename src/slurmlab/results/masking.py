"""Keeps the passwords in a user's settings out of what is printed and stored."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from slurmlab.core.shapes import options_of
from slurmlab.results.secrecy import is_secret

MASK = "********"
# A shorter secret is masked only beside its key. Masking every "slurm" would give it away.
SHORTEST_MASKED_ANYWHERE = 6
# These find a secret that is in no setting that we were given, such as one in a script.
ASSIGNMENT = re.compile(
    r"""(?ix)((?:pass|passwd|password|secret|token|(?:pwd|[_-]key)(?!=/))"""
    r"""["']?[ \t]{0,30}(?:=(?!=)|(?<=["']):)[ \t]?)"""
    r"""(?!\(null\))("[^"\n]+"|'[^'\n]+'|[^\s"',]+)"""
)
LOGIN_IN_URL = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)")


# What a user's roles took from a vault. They may have written it anywhere, so every mask has it.
_OF_A_VAULT: set[str] = set()


def hide_everywhere(secrets: Iterable[str]) -> None:
    lines = (line.strip() for it in secrets for line in it.splitlines())
    _OF_A_VAULT.update(it for it in lines if len(it) >= SHORTEST_MASKED_ANYWHERE)


class Mask:
    def __init__(self, *settings: Mapping[str, Any]) -> None:
        self._secrets: set[str] = set()
        self.learn(*settings)

    def learn(self, *settings: Mapping[str, Any]) -> None:
        for key, value in (pair for layer in settings for pair in layer.items()):
            for option in value if isinstance(value, list) else [value]:
                found = _secrets_in(key, str(option or ""))
                self._secrets.update(it for it in found if len(it) >= SHORTEST_MASKED_ANYWHERE)

    def text(self, text: str) -> str:
        for secret in sorted(self._secrets | _OF_A_VAULT, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return LOGIN_IN_URL.sub(rf"\1{MASK}", ASSIGNMENT.sub(_masked_assignment, text))

    def data(self, value: Any, key: str = "") -> Any:
        """Mask every text in JSON-like data, and each value that its key shows to be secret."""
        if isinstance(value, Mapping):
            return {name: self.data(item, str(name)) for name, item in value.items()}
        if isinstance(value, list):
            return [self.data(item, key) for item in value]
        if value and isinstance(value, str):
            return MASK if _is_secret_key(key) else self.text(value)
        return value


def _is_secret_key(key: str) -> bool:
    return bool(re.fullmatch(r"(?i)[a-z]+(pass|password|secret|token)", key))


def _secrets_in(key: str, value: str) -> list[str]:
    if _is_secret_key(key):
        return [value]
    if "://" in value:
        return [value] if is_secret(key, value) else []
    pairs = (option.partition("=") for option in options_of(value))
    # The path of a key's file is no secret.
    return [it for name, _, it in pairs if is_secret(key, f"{name}=") and not it.startswith("/")]


def _masked_assignment(match: re.Match[str]) -> str:
    quote = match[2][0] if match[2][0] in "\"'" else ""
    return f"{match[1]}{quote}{MASK}{quote}"
