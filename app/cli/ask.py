"""`vga ask`."""

import json
import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.serve import ModelOption
from app.cli.terminal import HierarchyOption, ImageArgument, JsonOption, check_drawing, note_hierarchy, show
from vga_common.errors import InputError

if TYPE_CHECKING:
    from app.serving.schema import AskReply, AskRequest


def ask(
    image: ImageArgument,
    question: Annotated[
        str, typer.Argument(help="What to read, find or check. Optional with --schema.")
    ] = "",
    hierarchy: HierarchyOption = None,
    resolution: Literal["auto", "336", "anyres"] = "auto",
    task: Literal["auto", "answer", "locate", "check", "extract"] = "auto",
    schema: Annotated[Path | None, typer.Option(help="A JSON Schema to fill from the screen.")] = None,
    as_json: JsonOption = False,
    draw: Annotated[
        Path | None, typer.Option(help="Save the screenshot with the target drawn on it.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="Ask this gateway instead of loading a model.")] = None,
    model: ModelOption = None,
) -> None:
    """Ask one question about one screenshot."""
    from app.serving.schema import AskRequest, validate
    from screens.hierarchy import parse_hierarchy
    from screens.image import decode
    from vga_common.outputs import replacing

    data = image.read_bytes()
    tree = hierarchy.read_bytes() if hierarchy else None
    fields = {"image": data, "question": question, "hierarchy": tree, "resolution": resolution, "task": task}
    request = validate(AskRequest, fields | {"schema": _read_schema(schema) if schema else None})
    # Bad input is reported before a model is downloaded.
    shot = decode(data)
    if tree:
        parse_hierarchy(tree)
    check_drawing(draw, [image, hierarchy, schema])

    reply = _ask_gateway(url, request, data) if url else _ask_here(model, request)
    show(reply if as_json else _summary(reply))
    note_hierarchy(hierarchy, reply.hierarchy)
    if draw:
        from screens.draw import draw as draw_reply
        from screens.geometry import Box

        target, others = reply.target, [Box(*other.bounds) for other in reply.referents]
        drawn = draw_reply(
            shot, Box(*target.bounds) if target else None, target.tap if target else None, others
        )
        with replacing(draw) as file:
            drawn.save(file)


def _read_schema(path: Path) -> object:
    try:
        schema = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"--schema {path} is not valid JSON: {error}") from None
    if not isinstance(schema, dict):
        raise InputError(f"--schema {path} must hold a JSON object.")
    return schema


def _summary(reply: "AskReply") -> str:
    status = reply.status.replace("_", " ")
    if target := reply.target:
        status += f": tap {target.tap[0]}, {target.tap[1]} (confidence {target.confidence:.2f})"
    answer = json.dumps(reply.data, indent=2, ensure_ascii=False) if reply.task == "extract" else reply.answer
    lines = [answer, status]
    if reply.reason and reply.reason not in answer:
        lines.append(reply.reason)
    return "\n".join(lines)


def _ask_here(model: str | None, request: "AskRequest") -> "AskReply":
    import asyncio

    from app.errors import ApiError
    from app.serving.asker import Asker
    from app.serving.assembly import assemble
    from app.serving.workers import Workers
    from app.settings import Settings

    settings = Settings.from_options(model=model, host="127.0.0.1")
    pipeline = assemble(settings, Workers(settings.cache_mb))

    async def run() -> "AskReply":
        async with pipeline.engine.running():
            (reply,) = [step async for step in Asker(pipeline).ask(request) if not isinstance(step, str)]
        return reply

    try:
        return asyncio.run(run())
    except ApiError as error:
        raise InputError(str(error)) from None


def _ask_gateway(url: str, request: "AskRequest", image: bytes) -> "AskReply":
    import httpx
    from pydantic import ValidationError

    from app.serving.schema import AskReply

    # Our wheel holds a private copy of the client, and a checkout has the original.
    if TYPE_CHECKING or not find_spec("app._client"):
        from vga_client import Client, GatewayError
    else:
        from app._client import Client, GatewayError

    key = next(iter(os.environ.get("VGA_API_KEY", "").replace(",", " ").split()), None)
    options = request.model_dump(include={"resolution", "hierarchy"})
    try:
        with Client(url, key, timeout=None) as gateway:
            if request.task == "extract" or request.data_schema is not None:
                reply = gateway.extract(image, request.data_schema or {}, request.question, **options)
            else:
                reply = gateway.ask(image, request.question, task=request.task, **options)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"Cannot reach a gateway at {url}: {error}") from None
    except GatewayError as error:
        raise InputError(str(error)) from None
    try:
        return AskReply.model_validate(reply.json, extra="ignore")
    except ValidationError:
        raise InputError(f"The gateway at {url} is of another release; use the same on both sides.") from None
