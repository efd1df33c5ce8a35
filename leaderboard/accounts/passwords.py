"""Passwords. Hashing is slow on purpose, so it is done outside any transaction."""

import secrets
import threading
import unicodedata
from functools import cache

from werkzeug.security import check_password_hash, generate_password_hash

from leaderboard.errors import Invalid

SHORTEST = 8
LONGEST = 1000
# Each scrypt hash takes 32 MB; a flood of sign-ins must not take that on every server thread at once.
_HASHING = threading.BoundedSemaphore(4)


def _normal(password: str) -> str:
    """Keyboards differ in how they compose accents."""
    return unicodedata.normalize("NFKC", password)


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(f"a password needs {SHORTEST} to {LONGEST:,} characters, and this one has {len(password):,}")
    with _HASHING:
        return generate_password_hash(_normal(password))


@cache
def _of_nobody() -> str:
    return hashed(secrets.token_hex())


def matches(password: str, stored: str | None) -> bool:
    """With no stored hash it takes as long as with one, so that timing does not tell which accounts exist."""
    stored = stored or _of_nobody()
    with _HASHING:
        return check_password_hash(stored, _normal(password))
