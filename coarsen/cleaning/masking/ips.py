"""Public IP addresses.

A version can have four numbers too. The words around decide and, without them, the numbers:
versions begin with two small ones, and few addresses do.
"""

import ipaddress
import re
from collections.abc import Iterator

from coarsen.cleaning.masking.spans import DIGIT, Finder, Span, after, before

_FOUR_NUMBERS = re.compile(r"(?<!\d)(?<!\d\.)(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?!\d|\.\d)")
# A provider's name for a line, as in c-84-17-52-9.dsl.example.net, or as IRC's gateways spell it.
_IN_A_HOST = re.compile(
    r"(?<!\d)(?:[0-9]{1,3}-){3}[0-9]{1,3}(?=[a-z-]{0,20}(?:\.[\w-]{1,63}){1,6}\.[a-z]{2,3}\b)"
)
_IPV6 = re.compile(r"(?<![^\W_])[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,7}(?![^\W_])", re.IGNORECASE)
# Not `is_global`, whose answers differ between releases of Python.
_NOT_PUBLIC = [
    ipaddress.ip_network(network)
    for network in (
        *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"),
        *("172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "192.0.0.0/24"),
        *("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"),
        *("::/3", "4000::/2", "8000::/1"),  # Only 2000::/3 is given out.
    )
]
_VERSION_BEFORE = re.compile(
    r"(?i)\b(?:v|ver|version|kernel|release|build|firmware|driver|firefox|chrome|flash)s?"
    r"(?: is)?[ :=(/-]{0,3}(?:\d:)?$"
)
_PACKAGE_BEFORE = re.compile(r"(?:[A-Za-z\d][-_]|[A-Za-z]|\b\d:)$")
_PACKAGE_AFTER = re.compile(r"[-+~_]?[A-Za-z]|[-+~]\d")
_NETWORK_WORD = re.compile(
    r"(?i)\b(?:ips?|ipv4|inet|addr|address(?:es)?|ping(?:ing|ed|s)?|(?:open)?dns|(?:name)?servers?"
    r"|host|gateway|proxy|ssh|telnet|traceroute|nmap|dig|whois|port|connect(?:s|ed|ing|ion)?)\b"
)
_NETWORK_BEFORE, _NETWORK_AFTER = re.compile(r"(?://|@)$"), re.compile(r":\d{2,5}\b|/\d\d?\b")
_RESOLVER = re.compile(r"8\.8\.[48]\.[48]|4\.2\.2\.\d|1\.[01]\.[01]\.1|9\.9\.9\.9")
_KERNELS = ("2.4.", "2.6.")
_LARGEST_IN_A_VERSION, _LATEST_BROWSER = (12, 32), 170


def find_ipv4(text: str) -> Iterator[Span]:
    for match in _FOUR_NUMBERS.finditer(text):
        lead, rest = before(text, match.start()), after(text, match.end())
        if _is_public(match[0]) and not _is_version(match[0], lead, rest):
            yield match.span()
    for match in _IN_A_HOST.finditer(text):
        if _is_public(".".join(str(int(number)) for number in match[0].split("-"))):
            yield match.span()


def find_ipv6(text: str) -> Iterator[Span]:
    for match in _IPV6.finditer(text):
        address = match[0] if match[0].endswith("::") else match[0].removesuffix(":")
        if _is_public(address):
            yield match.start(), match.start() + len(address)


def _is_public(spelling: str) -> bool:
    try:
        address = ipaddress.ip_address(spelling)
    except ValueError:
        return False
    return not any(address in network for network in _NOT_PUBLIC)


def _is_version(numbers: str, lead: str, rest: str) -> bool:
    if _VERSION_BEFORE.search(lead):
        return True
    if _NETWORK_BEFORE.search(lead) or _NETWORK_AFTER.match(rest) or _RESOLVER.fullmatch(numbers):
        return False
    first, second = map(int, numbers.split(".")[:2])
    if (second or first > _LATEST_BROWSER) and (
        first > _LARGEST_IN_A_VERSION[0] or second > _LARGEST_IN_A_VERSION[1]
    ):
        return False
    if numbers.startswith(_KERNELS) or _PACKAGE_BEFORE.search(lead) or _PACKAGE_AFTER.match(rest):
        return True
    return not _NETWORK_WORD.search(" ".join(lead.split()[-6:] + rest.split()[:4]))


FINDERS = (
    Finder((DIGIT, r"\d[.-]\d+[.-]\d+[.-]\d"), find_ipv4),
    Finder((DIGIT, r"[[:xdigit:]]:[[:xdigit:]]*:"), find_ipv6),
)
