"""Probes, metrics, the list of models, and the playground's page."""

import time
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.api.wire import BEARER, ERRORS
from app.errors import ApiError
from app.serving.admission import Admission, shutting_down
from app.serving.service import Service

_PLAYGROUND = Path(__file__).with_name("playground")
# The wheel holds the sample beside the page, and a checkout has the original.
_SAMPLE = _PLAYGROUND / "order.png"
if not _SAMPLE.exists():
    _SAMPLE = _PLAYGROUND.parents[2] / "examples" / "order.png"
_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"
# After an upgrade, a browser would otherwise mix the page's old files with new ones.
_FRESH = {"Cache-Control": "no-cache"}


class PlaygroundFiles(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=_PLAYGROUND)

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_FRESH)
        return response


def ops_routes(service: Service, admission: Admission) -> APIRouter:
    router = APIRouter()
    started = int(time.time())

    def card() -> dict[str, Any]:
        model = service.pipeline.model.resolved
        return {
            "id": model.name,
            "object": "model",
            "created": started,
            "owned_by": "vga",
            "version": model.version,
        }

    @router.get("/v1/models", responses=ERRORS, dependencies=[BEARER])
    async def models() -> dict[str, Any]:
        """The one model that answers."""
        return {"object": "list", "data": [card()]}

    @router.get("/v1/models/{name:path}", responses=ERRORS, dependencies=[BEARER])
    async def model(name: str) -> dict[str, Any]:
        """That model, by its `id`."""
        served = card()
        if name != served["id"]:
            raise ApiError(404, f"The only model here is {served['id']}.", "model_not_found", "model")
        return served

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        """The process lives."""
        return {"status": "ok"}

    @router.get("/readyz", responses=ERRORS)
    async def readyz() -> dict[str, str]:
        """The gateway is not stopping, and an engine can answer. Otherwise a 503 says why."""
        if admission.stopping:
            raise shutting_down()
        service.pipeline.engine.context()
        return {"status": "ready"}

    @router.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(service.workers.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @router.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        """Serves Swagger UI from local files, so that it works offline and no other site sees a key."""
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="VGA",
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url="swagger/favicon-32x32.png",
            swagger_ui_parameters={"validatorUrl": None},
        )

    @router.get("/", include_in_schema=False)
    async def playground() -> Response:
        return FileResponse(_PLAYGROUND / "index.html", headers=_FRESH | {"Content-Security-Policy": _POLICY})

    @router.get("/playground/order.png", include_in_schema=False)
    async def sample() -> Response:
        return FileResponse(_SAMPLE)

    return router
