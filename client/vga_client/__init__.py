"""A client for a VGA gateway. Its imports are relative, since the `vga` wheel holds it under another name."""

from .client import Client, GatewayError
from .replies import Change, Changes, Document, Element, Group, Reply, Target

__all__ = ["Change", "Changes", "Client", "Document", "Element", "GatewayError", "Group", "Reply", "Target"]

from .drivers.base import DriverError
from .phone import Phone
from .steps import StepFailed

__all__ += ["DriverError", "Phone", "StepFailed"]
