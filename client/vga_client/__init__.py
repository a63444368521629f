"""A client for a VGA gateway. Its imports are relative, since the `vga` wheel holds it under another name."""

from .calls import GatewayError
from .client import AsyncClient, Client
from .drivers.base import DriverError
from .phone import Phone
from .replies import Change, Changes, Document, Element, Group, Reply, Target
from .steps import StepFailed

__all__ = [
    "AsyncClient",
    "Change",
    "Changes",
    "Client",
    "Document",
    "DriverError",
    "Element",
    "GatewayError",
    "Group",
    "Phone",
    "Reply",
    "StepFailed",
    "Target",
]
