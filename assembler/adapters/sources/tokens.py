"""Credentials for a forge. They are bound to a host, so a project's files cannot ask for another host's."""

import base64
import os
from pathlib import Path

from assembler.model.errors import AtomicError


def token_variable(host: str) -> str:
    return "ATOMIC_TOKEN_" + host.lower().replace("-", "__").replace(".", "_").replace(":", "_")


def may_carry_token(scheme: str, host: str, *, proxied: bool) -> bool:
    """Only where nobody on the way can read it."""
    import ipaddress

    if scheme == "https":
        return True
    try:
        return not proxied and (host == "localhost" or ipaddress.ip_address(host).is_loopback)
    except ValueError:
        return False


def authorization(host: str) -> str | None:
    """The Authorization header for `host`, from its variable or from `.netrc`."""
    wanted = token_variable(host).upper()
    # `a_b.example` and `a.-b.example` would spell the variables of other hosts.
    is_unambiguous = "_" not in host and all(label and label == label.strip("-") for label in host.split("."))
    for name, value in os.environ.items():
        if is_unambiguous and name.upper() == wanted and (token := value.strip()):
            if not (token.isascii() and token.isprintable()):
                raise AtomicError(f"{name} holds a character that no token has", hint="Set it to the token alone.")
            return f"Bearer {token}"
    return _from_netrc(host)


def _from_netrc(host: str) -> str | None:
    path = Path(os.environ.get("NETRC") or Path.home() / ".netrc")
    if not path.is_file():
        return None
    import netrc

    try:
        # The `default` entry is left out: it would go to any host that a cloned project names.
        entry = netrc.netrc(path).hosts.get(host) if host != "default" else None
    except netrc.NetrcParseError as error:
        # The parser's own message can quote a password.
        raise AtomicError(f"{path} cannot be read at line {error.lineno}", hint="Correct the file.") from None
    return "Basic " + base64.b64encode(f"{entry[0]}:{entry[2]}".encode()).decode() if entry else None
