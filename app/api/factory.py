"""The FastAPI application."""

from importlib.metadata import version

import fastapi_swagger
from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from app.api.ask import ask_routes
from app.api.chat.routes import chat_routes
from app.api.guard import Guard
from app.api.ops import PlaygroundFiles, ops_routes
from app.api.responses.routes import responses_routes
from app.api.screen import screen_routes
from app.api.wire import error_response
from app.errors import ApiError
from app.serving.admission import Admission
from app.serving.service import Service
from app.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    service = Service(settings)
    app = FastAPI(
        title="VGA",
        summary="Answers about phone screenshots, tied to what is on the screen.",
        version=version("vga"),
        lifespan=lambda _: service.running(),
        docs_url=None,
        redoc_url=None,
    )
    app.state.admission = admission = Admission(settings, service.workers.metrics)
    app.include_router(ask_routes(service, settings.image_host))
    app.include_router(screen_routes(service.workers, settings.image_host))
    app.include_router(chat_routes(service, settings.image_host))
    app.include_router(responses_routes(service, settings.image_host))
    app.include_router(ops_routes(service, admission))
    app.mount("/swagger", StaticFiles(packages=[(fastapi_swagger.__name__, "resources")]))
    app.mount("/playground", PlaygroundFiles())
    app.add_middleware(Guard, settings=settings, admission=admission, metrics=service.workers.metrics)

    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> Response:
        message = (
            f"{error.detail}: {request.method} {request.scope['path'][:200]}. The API is described at /docs."
        )
        response = error_response(ApiError(error.status_code, message, "unknown_route"))
        response.headers.update(error.headers or {})
        return response

    return app
