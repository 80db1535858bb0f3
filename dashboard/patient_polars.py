"""Imports Polars so that it keeps freed memory for a minute. Import this before it.

By default it hands memory back within a second, and each click on a whole match then pays to get it again.
"""

import os
from unittest.mock import patch

# Only for this process: the workers' memory should stay as low as it can.
with patch.dict(os.environ, _RJEM_MALLOC_CONF="dirty_decay_ms:60000"):
    import polars

__all__ = ["polars"]
