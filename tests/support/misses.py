import pytest

KNOWN_MISS = pytest.mark.xfail(reason="The shipped networks miss this, or are not sure of it.", strict=False)


def missed(*case):
    """A case of right behaviour that the shipped networks do not reach yet."""
    return pytest.param(*case, marks=KNOWN_MISS)
