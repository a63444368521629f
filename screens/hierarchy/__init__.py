"""View hierarchies: uiautomator XML, Appium page source for Android and iOS, and Rico JSON."""

from screens.hierarchy.fields import MAX_CHARS, MAX_DEPTH, MAX_NODES
from screens.hierarchy.source import is_blank, parse_hierarchy
from screens.hierarchy.tree import Hierarchy, Node

__all__ = ["MAX_CHARS", "MAX_DEPTH", "MAX_NODES", "Hierarchy", "Node", "is_blank", "parse_hierarchy"]
