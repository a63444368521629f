"""`POST /v1/screen`: the screen as a document. No language model runs."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response

from app.api.forms import read_request, request_body
from app.api.wire import BEARER, ERRORS
from app.serving.documents import ScreenReply, ScreenRequest, describe
from app.serving.trace import Trace
from app.serving.workers import Workers
from screens.screen import Screen


def screen_routes(workers: Workers, image_hosts: Sequence[str]) -> APIRouter:
    router = APIRouter(dependencies=[BEARER])

    @router.post(
        "/v1/screen", response_model=ScreenReply, responses=ERRORS, openapi_extra=request_body(ScreenRequest)
    )
    async def screen(request: Request) -> Response:
        """List what is on a screenshot, and what has changed since an earlier one."""
        body, tenant = await read_request(request, ScreenRequest, image_hosts), request.state.tenant

        def decode() -> tuple[str, Screen, Screen | None]:
            # The earlier screen is looked up first, so that the new one cannot push it out of the cache.
            earlier = body.since and workers.screens.recall(tenant, body.since, "since")
            upload = workers.upload(tenant, body)
            return upload.id, workers.open(tenant, upload), workers.open(tenant, earlier) if earlier else None

        trace = Trace(tenant, workers.metrics)
        decoded = await workers.run(trace, "decode", decode)
        reply = await workers.run(trace, "read", lambda: describe(*decoded).model_dump_json())
        return Response(reply, media_type="application/json")

    return router
