"""Run as a module, this is ansible-playbook, and it lists what it reads and decrypts.

A role may take a file from anywhere, and must run again when that has changed. What it takes from
a vault must stay out of the reports.
"""

import os
import runpy
import sys
from typing import Any


def _trace(listing: int) -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        is_read = event == "open" and arguments[2] & os.O_ACCMODE == os.O_RDONLY
        if (is_read or event == "glob.glob") and isinstance(arguments[0], str | bytes):
            path = os.path.abspath(os.fsencode(arguments[0]))  # noqa: PTH100
            os.write(listing, (b"f" if is_read else b"g") + path + b"\0")

    sys.addaudithook(hear)
    from ansible.parsing.vault import VaultLib

    decrypt: Any = VaultLib.decrypt_and_get_vault_id

    def noting(*arguments: Any) -> Any:
        found = decrypt(*arguments)
        os.write(listing, b"s" + found[0].replace(b"\0", b"\n") + b"\0")
        return found

    VaultLib.decrypt_and_get_vault_id = noting  # type: ignore[method-assign]


if __name__ == "__main__":
    _trace(os.open(sys.argv.pop(1), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600))
    runpy.run_module("ansible.cli.playbook", run_name="__main__")
