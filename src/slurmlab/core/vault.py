"""Values that Ansible Vault encrypted, in the files that the lab reads by itself."""

from dataclasses import dataclass

from slurmlab.core.errors import InputError

HEADER = "$ANSIBLE_VAULT;"
REMEDY = (
    "Give ansible-playbook its password, with --ask-vault-pass or --vault-password-file. "
    "pytest by itself can't decrypt."
)


@dataclass(frozen=True, repr=False)
class Locked:
    """Stands for a value that could not be decrypted. It is an error only where it is used."""

    def __repr__(self) -> str:
        return f"a !vault value that can't be decrypted. {REMEDY}"


def decrypt(ciphertext: str) -> str | Locked:
    """Use the passwords that this run of ansible-playbook was given."""
    # Ansible takes a third of a second to import, which pytest should not pay.
    from ansible.errors import AnsibleError
    from ansible.parsing.vault import VaultLib, VaultSecretsContext

    context = VaultSecretsContext.current(optional=True)
    try:
        return str(VaultLib(context and context.secrets).decrypt(ciphertext).decode())
    except (AnsibleError, UnicodeDecodeError):
        return Locked()


def passwords() -> list[tuple[str, bytes]]:
    """Return those that this run of ansible-playbook was given, each with its id."""
    from ansible.parsing.vault import VaultSecretsContext

    context = VaultSecretsContext.current(optional=True)
    return [(str(name), it.bytes) for name, it in context.secrets] if context else []


def plain_text(text: str, source: str) -> str:
    """Decrypt a file's text, if all of the file is encrypted."""
    plain = decrypt(text) if text.startswith(HEADER) else text
    if isinstance(plain, Locked):
        raise InputError(f"{source}: encrypted by Ansible Vault, and can't be decrypted. {REMEDY}")
    return plain
