"""What a container needs of this host to download as the host does."""

import os
import re
import ssl
import subprocess
from pathlib import Path

from slurmlab.core.processes import python_module

PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")
PIP_SETTINGS = ("index-url", "extra-index-url", "trusted-host", "proxy", "default-timeout")


def download_settings() -> tuple[dict[str, str], bytes]:
    """Return variables for the environment, which may hold passwords, and the certificates."""
    listing = subprocess.run(
        [*python_module("pip"), "config", "list"], capture_output=True, text=True
    ).stdout
    found = re.findall(r"(?m)^(global|install|:env:)\.([\w-]+)='(.*)'$", listing)
    found.sort(key=lambda it: ["global", "install", ":env:"].index(it[0]))
    pip = {key: value.replace("\\n", " ") for _, key, value in found}
    settings = {f"PIP_{key.upper().replace('-', '_')}": pip.get(key) for key in PIP_SETTINGS}
    settings |= {name: os.environ.get(name) for name in PROXY_VARIABLES}
    file = Path(pip.get("cert") or ssl.get_default_verify_paths().cafile or os.devnull)
    certificates = file.read_bytes() if file.is_file() else b""
    return {name: it for name, it in settings.items() if it}, certificates
