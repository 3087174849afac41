"""A reservation, as `scontrol show reservation` gives it."""

import re
from dataclasses import dataclass

from slurmlab.slurm.records import EMPTY, host_names, names_in, parse_fields


@dataclass(frozen=True)
class Reservation:
    fields: dict[str, str]

    @classmethod
    def parse_all(cls, text: str) -> list["Reservation"]:
        # A name may have blanks, and ends where the next field begins.
        names = re.findall(r"(?m)^ReservationName=(.*?) StartTime=", text)
        found = zip(names, parse_fields(text, "ReservationName"), strict=True)
        return [cls(fields | {"ReservationName": name}) for name, fields in found]

    @property
    def name(self) -> str:
        return self.fields["ReservationName"]

    @property
    def nodes(self) -> list[str]:
        return host_names(self.fields["Nodes"])

    @property
    def flags(self) -> set[str]:
        return set(names_in(self.fields["Flags"]))

    @property
    def users(self) -> list[str]:
        return names_in(self.fields["Users"])

    @property
    def cpus(self) -> int:
        count = re.search(r"\bcpu=(\d+)", self.fields["TRES"])
        return int(count[1]) if count else 0

    @property
    def is_active(self) -> bool:
        return self.fields["State"] == "ACTIVE"

    @property
    def lends_nodes(self) -> bool:
        """With MaxStartDelay, other jobs may borrow its nodes, and its own then preempt them."""
        return self.fields.get("MaxStartDelay", "") not in EMPTY
