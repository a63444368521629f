"""`POST /v1/ask`, as JSON or as a form."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from fastapi import APIRouter, Request, Response

from app.api.forms import read_request, request_body
from app.api.wire import (
    BEARER,
    ERRORS,
    EventStream,
    again_if_interrupted,
    event,
)
from app.serving.schema import AskReply, AskRequest
from app.serving.service import Service


def ask_routes(service: Service, image_hosts: Sequence[str]) -> APIRouter:
    router = APIRouter(dependencies=[BEARER])

    @router.post(
        "/v1/ask",
        response_model=AskReply,
        responses=ERRORS | {200: {"content": {"text/event-stream": {}}}},
        openapi_extra=request_body(AskRequest),
    )
    async def ask(request: Request) -> Response:
        """Answer a question about a screenshot, and tie the answer to the screen."""
        question, asker = await read_request(request, AskRequest, image_hosts), service.asker
        if question.stream:
            return EventStream(_events(asker.ask(question, request.state.tenant)))

        async def whole() -> Response:
            steps = asker.ask(question, request.state.tenant)
            (reply,) = [step async for step in steps if isinstance(step, AskReply)]
            return Response(reply.model_dump_json(), media_type="application/json")

        return await again_if_interrupted(whole)

    return router


async def _events(steps: AsyncGenerator[str | AskReply]) -> AsyncGenerator[bytes]:
    async with aclosing(steps):
        async for step in steps:
            yield event({"text": step}, "delta") if isinstance(step, str) else event(step, "result")
