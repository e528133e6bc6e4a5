"""Which addresses a URL chosen by a model may reach."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from ._base import ToolError
from ._deadline import Deadline

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Some supported Pythons call these global: protocol assignments, 6to4 relays, Azure's host agent, documentation.
_ALSO_PRIVATE = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "3fff::/20")]


def is_public(address: str) -> bool:
    """Whether an IP address belongs to the open internet. An IPv4 address inside an IPv6 one is judged as itself."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is not None:
            return is_public(str(inner))
        if ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in block for block in _ALSO_PRIVATE)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def resolve(host: str, deadline: Deadline) -> list[str]:
    """The addresses of a host, best first."""
    try:
        return [str(ip_address(host))]
    except ValueError:
        pass
    try:
        found = deadline.wait_for(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise ToolError("unavailable", f"The host {host} was not found. Check its spelling and the network.") from None
    return [str(entry[4][0]) for entry in found]


def resolve_public(host: str, deadline: Deadline) -> list[str]:
    """The addresses of a public host. Connect to these and not to the name, which may resolve differently next time."""
    addresses = resolve(host, deadline)
    if not all(map(is_public, addresses)):
        raise ToolError(
            "not_allowed",
            f"{host} is a private or local address. To reach it, set `allow_private_hosts=True` in the config.",
        )
    return addresses
