"""Checks of the names, links and free text that users send."""

import re
import unicodedata
from ipaddress import ip_address
from urllib.parse import urlsplit

from leaderboard.errors import Invalid
from leaderboard.table_output import printable

_MAILBOX = re.compile(r"[\w#$&'*+/=^`{|}~-]+(\.[\w#$&'*+/=^`{|}~-]+)*@[a-z0-9-]+(\.[a-z0-9-]+)*", re.ASCII)


def storable(value: str) -> bool:
    """A database takes neither NUL nor half of a surrogate pair."""
    return "\0" not in value and not has_surrogate(value)


def has_surrogate(value: str) -> bool:
    """Encoding finds one many times faster than a search does."""
    try:
        if not value.isascii():
            value.encode("utf-32")
    except UnicodeEncodeError:
        return True
    return False


def text(value: str, what: str, longest: int = 5000) -> str:
    if not storable(value):
        raise Invalid(f"{what} holds a NUL or a broken character; remove it")
    if len(value) > longest:
        raise Invalid(f"{what} has {len(value)} characters; the most is {longest}")
    return value.strip()


def name(value: str, what: str) -> str:
    """Spaces that only look like the ordinary one, such as the no-break space, become it."""
    value = re.sub("[\u00a0\u2000-\u200a\u202f]", " ", unicodedata.normalize("NFC", text(value, what, 200)))
    if not value:
        raise Invalid(f"{what} is empty")
    if printable(value) != value:
        raise Invalid(f"{what} holds a line break or a control character; remove it")
    return value


def name_key(value: str) -> str:
    """Names that would be mistaken for each other share a key."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def link(value: str, what: str) -> str:
    value = text(value, what, 2000)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and value.isprintable()
    except ValueError:
        valid = False
    if value and not valid:
        raise Invalid(f"{what} must be an address that starts with http:// or https://")
    return value


def address(value: str) -> str:
    """An email address as it goes into a header. Nothing in it can name a second reader, or a route."""
    name, _, host = text(value, "the email address", 254).rpartition("@")
    try:
        plain = f"{name}@{host.lower().encode('idna').decode()}"
    except UnicodeError:
        plain = ""
    if not _MAILBOX.fullmatch(plain):
        raise Invalid(f'"{printable(value)}" is no email address that this site can write to, such as ann@example.org')
    return plain


def is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
