"""From pixels and a hierarchy to a screen's elements."""
