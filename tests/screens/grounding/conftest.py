import pytest

from screens.grounding.grounder import Grounder
from screens.grounding.verifier import Verifier
from screens.image import decode
from screens.screen import Screen
from tests.support import drawn


@pytest.fixture(scope="session")
def grounder():
    return Grounder(Verifier())


@pytest.fixture(scope="session")
def order(example):
    return Screen(decode(example))


@pytest.fixture(scope="session")
def account():
    return Screen(drawn.account().shot())


@pytest.fixture(scope="session")
def dialog():
    return Screen(drawn.with_dialog(drawn.sign_in()).shot())
