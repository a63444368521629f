"""A client for a VGA gateway. Its imports are relative, since the `vga` wheel holds it under another name."""

from .client import Client, GatewayError, Reply, Target

__all__ = ["Client", "GatewayError", "Reply", "Target"]
