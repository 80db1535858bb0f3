"""Names for cached results."""

import hashlib


def digest(*parts: object) -> str:
    """A name for these values that is safe in a path and in an address."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()
