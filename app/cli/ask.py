"""`vga ask`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.serve import ModelOption
from vga_common.errors import InputError

if TYPE_CHECKING:
    from app.serving.schema import AskReply, AskRequest


def ask(
    image: Annotated[Path, typer.Argument(help="A PNG, JPEG or WebP screenshot.")],
    question: Annotated[str, typer.Argument(help="What to read, find or check.")],
    hierarchy: Annotated[
        Path | None, typer.Option(help="uiautomator XML, Appium source or Rico JSON.")
    ] = None,
    resolution: Literal["auto", "336", "anyres"] = "auto",
    task: Literal["auto", "answer", "locate", "check"] = "auto",
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole reply.")] = False,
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
    from vga_common.outputs import check_output, replacing

    data = image.read_bytes()
    tree = hierarchy.read_bytes() if hierarchy else None
    fields = {"image": data, "question": question, "hierarchy": tree, "resolution": resolution, "task": task}
    request = validate(AskRequest, fields)
    # Bad input is reported before a model is downloaded.
    shot = decode(data)
    if tree:
        parse_hierarchy(tree)
    if draw and draw.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise InputError(f"--draw {draw}: end the name in .png, .jpg or .webp.")
    if draw:
        check_output(draw, [image, hierarchy])

    reply = _ask_gateway(url, request, data) if url else _ask_here(model, request)
    # A pipe on Windows is not UTF-8, and a screen may say anything.
    encoding = sys.stdout.encoding or "utf-8"
    if as_json:
        print(reply.model_dump_json(indent=2, ensure_ascii=encoding.lower() != "utf-8"))
    else:
        print(_summary(reply).encode(encoding, "backslashreplace").decode(encoding))
    if hierarchy and reply.hierarchy != "used":
        why = "does not describe this screen" if reply.hierarchy == "stale" else "is empty"
        print(f"{hierarchy} {why}, so only the pixels were used.", file=sys.stderr)
    if draw:
        from screens.draw import draw as draw_reply
        from screens.geometry import Box

        target, others = reply.target, [Box(*other.bounds) for other in reply.referents]
        drawn = draw_reply(
            shot, Box(*target.bounds) if target else None, target.tap if target else None, others
        )
        with replacing(draw) as file:
            drawn.save(file)


def _summary(reply: "AskReply") -> str:
    status = reply.status.replace("_", " ")
    if target := reply.target:
        status += f": tap {target.tap[0]}, {target.tap[1]} (confidence {target.confidence:.2f})"
    # Text from a screen must not send escape codes to the terminal.
    return "".join(char for char in f"{reply.answer}\n{status}" if char.isprintable() or char == "\n")


def _ask_here(model: str | None, request: "AskRequest") -> "AskReply":
    import asyncio

    from app.errors import ApiError
    from app.serving.asker import Asker
    from app.serving.assembly import assemble
    from app.settings import Settings

    pipeline = assemble(Settings.from_options(model=model, host="127.0.0.1"))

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
    options = request.model_dump(include={"task", "resolution", "hierarchy"})
    try:
        with Client(url, key, timeout=None) as gateway:
            reply = gateway.ask(image, request.question, **options)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"Cannot reach a gateway at {url}: {error}") from None
    except GatewayError as error:
        raise InputError(str(error)) from None
    try:
        return AskReply.model_validate(reply.json, extra="ignore")
    except ValidationError:
        raise InputError(f"The gateway at {url} is of another release; use the same on both sides.") from None
