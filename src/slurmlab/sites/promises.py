"""site_expect: what a site was promised to be, and where each promise is looked up."""

from dataclasses import dataclass

from slurmlab.core import shapes
from slurmlab.core.errors import InputError, LabError, unknown
from slurmlab.jobs.facts import Facts, Fields
from slurmlab.results.secrecy import is_secret
from slurmlab.slurm.ranges import expand
from slurmlab.slurm.settings import known_keys, read_layer
from slurmlab.slurm.values import meaning

NAMED_KINDS = ("partitions", "nodes", "qos", "reservations")
KEYS = (*NAMED_KINDS, "slurm", "slurm_conf", "unavailable_nodes")
MAX_PROMISES = 2000
# What Slurm shows under another name than its files use.
SHOWN_AS = {
    "cpus": "cputot",
    "features": "availablefeatures",
    "maxjobsperaccount": "maxjobspa",
    "maxjobsperuser": "maxjobspu",
    "maxsubmitjobsperaccount": "maxsubmitpa",
    "maxsubmitjobsperuser": "maxsubmitpu",
    "maxtresperaccount": "maxtrespa",
    "maxtresperjob": "maxtres",
    "maxtresperuser": "maxtrespu",
    "maxwalldurationperjob": "maxwall",
}


@dataclass(frozen=True)
class Promise:
    kind: str
    # The partition, the QOS, the reservation, or a range of nodes.
    owner: str
    key: str
    # A list names options that must be there, or with a - must not. Text is the whole value.
    value: str | list[str]

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.kind, self.owner, self.key)))

    @property
    def words(self) -> str:
        return self.value if isinstance(self.value, str) else f"with {', '.join(self.value)}"

    def holds_for(self, shown: str) -> bool:
        found = meaning(self.key, shown)
        if isinstance(self.value, str):
            return meaning(self.key, self.value) == found
        present = found | {option.partition("=")[0] for option in found}

        def has(option: str) -> bool:
            # `none` means no option at all.
            wanted = meaning(self.key, option)
            return wanted <= present if wanted else not found

        return all(not has(it[1:]) if it[0] == "-" else has(it) for it in self.value)

    def _records(self, facts: Facts) -> dict[str, Fields | None]:
        if self.kind == "slurm_conf":
            return {"slurm.conf": facts.config}
        if self.kind == "nodes":
            names = expand(self.owner)
            return {it: facts.nodes[it].fields if it in facts.nodes else None for it in names}
        if self.kind == "reservations":
            found = facts.reservations.get(self.owner)
            return {self.owner: found.fields if found else None}
        table = facts.partitions if self.kind == "partitions" else facts.qos
        return {self.owner: table.get(self.owner)}

    def shown(self, facts: Facts) -> dict[str, str | None]:
        """Return what Slurm shows, by whose value it is.

        None stands for an owner that does not exist.
        """
        records = self._records(facts)
        return {
            name: None if it is None else field(it, self.key, f"site_expect: {self.name}")
            for name, it in records.items()
        }


def field(fields: Fields, key: str, where: str) -> str:
    by_small_key = {name.lower(): value for name, value in fields.items()}
    for spelling in (key.lower(), SHOWN_AS.get(key.lower())):
        if spelling in by_small_key:
            return by_small_key[spelling]
    # Of a partition's Allow list and Deny list, Slurm shows only the one that is in use.
    if key.lower().startswith("deny") and f"allow{key.lower()[4:]}" in by_small_key:
        return ""
    if key.lower().startswith("allow") and (denied := by_small_key.get(f"deny{key.lower()[5:]}")):
        return f"all but {denied}"
    if key.lower() in known_keys():
        raise LabError(f"{where}: this Slurm does not show {key} there")
    raise InputError(f"{where}: {unknown('key', key, fields)}")


@dataclass(frozen=True)
class Expected:
    promises: list[Promise]
    versions: list[str]
    unavailable_names: frozenset[str]
    unavailable_count: int

    def names(self, key: str, shown: str, kind: str = "slurm_conf", owner: str = "") -> bool:
        """Return whether this very value of a setting was promised."""
        promised = (it for it in self.promises if (it.kind, it.owner, it.key) == (kind, owner, key))
        return any(isinstance(it.value, str) and it.holds_for(shown) for it in promised)


def read_expected(value: object) -> Expected:
    fields = shapes.record(value, KEYS, "site_expect")
    for key, given in fields.items():
        if given is None and key != "unavailable_nodes":
            raise InputError(
                f"site_expect: {key}: nothing is promised. Is a line indented wrongly?"
            )
    layers = {("slurm_conf", ""): fields.get("slurm_conf")}
    for kind in NAMED_KINDS:
        for owner, settings in shapes.mapping(fields.get(kind), f"site_expect: {kind}").items():
            if not settings:
                raise InputError(f"site_expect: {kind}: {owner}: nothing is promised")
            layers[kind, owner] = settings
    promises = [
        Promise(kind, owner, key, "" if setting is None else setting)
        for (kind, owner), settings in layers.items()
        for key, setting in read_layer(settings, f"site_expect: {kind} {owner}".strip()).items()
    ]
    if len(promises) > MAX_PROMISES:
        raise InputError(f"site_expect: more than the limit of {MAX_PROMISES} promises")
    for promise in promises:
        if promise.value == []:
            raise InputError(
                f"site_expect: {promise.name}: an empty list holds for anything. "
                "For no option at all, write `none`."
            )
        if is_secret(promise.key, promise.words):
            raise InputError(
                f"site_expect: {promise.name} looks secret, and would be in the report"
            )
        if promise.kind == "nodes":
            _names(promise.owner, "nodes")
        if promise.key == "Nodes":
            if promise.words.upper() == "ALL":
                raise InputError(f"site_expect: {promise.name}: name the nodes, or give TotalNodes")
            _names(promise.words, promise.name)
    allowed = fields.get("unavailable_nodes") or 0
    is_count = str(allowed).isdigit()
    listed = ",".join(map(str, allowed)) if isinstance(allowed, list) else str(allowed)
    return Expected(
        promises,
        shapes.versions(fields.get("slurm"), "site_expect: slurm"),
        frozenset(() if is_count else _names(listed, "unavailable_nodes")),
        int(listed) if is_count else 0,
    )


def _names(ranges: str, key: str) -> list[str]:
    try:
        return expand(ranges.replace(" ", ""))
    except InputError as error:
        raise InputError(f"site_expect: {key}: {error}") from None
