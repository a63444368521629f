"""A real gateway on a model for which some evaluations are taken as recorded."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest.mock import patch

from app.serving import assembly
from model_store.resolve import resolve
from tests.model_store.support import taps
from tests.support.http import gateway_client

PICKING = (taps(0.5, "anyres", False), taps(0.9, picks=True))


@contextmanager
def measured_gateway(folder, evaluations, **settings):
    resolved = replace(resolve(str(folder)), evaluations=tuple(evaluations))
    with ExitStack() as stack:
        with patch.object(assembly, "resolve_served", lambda *_, **__: resolved):
            client = stack.enter_context(gateway_client(model=str(folder), **settings))
        yield client
