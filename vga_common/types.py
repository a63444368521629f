"""Type aliases that several packages use."""

from typing import Any

Json = dict[str, Any]
