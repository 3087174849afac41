"""Takes the server out of each licence that is written as name@server."""

import re
from dataclasses import replace
from typing import Any

from slurmlab.twins.record import Record
from slurmlab.twins.siteconf import Settings

# A licence is named in Licenses, in sbatch's --licenses, and in any list of TRES.
KEY = re.compile("(?i)licen[cs]e|tres")
SERVER = re.compile(r"@([\w.-]+|\[[\w:.]*\])")


class LicenceServers:
    """Gives each server one number, in all of a site's files."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._numbers: dict[str, int] = {}

    def in_settings(self, settings: Settings) -> Settings:
        return {
            key: replace(it, value=self._in_text(it.key, it.value, it.where))
            for key, it in settings.items()
        }

    def in_data(self, data: Any, key: str = "") -> Any:
        if isinstance(data, dict):
            return {inner: self.in_data(it, str(inner)) for inner, it in data.items()}
        if isinstance(data, list):
            return [self.in_data(it, key) for it in data]
        return self._in_text(key, data, "") if isinstance(data, str) else data

    def _in_text(self, key: str, text: str, where: str) -> str:
        def numbered(match: re.Match[str]) -> str:
            return f"@server{self._numbers.setdefault(match[1].lower(), len(self._numbers) + 1)}"

        new = SERVER.sub(numbered, text) if KEY.search(key) else text
        if new != text:
            self._record.note(key, where, "replaced", "the server after a licence's @ is numbered")
        return new
