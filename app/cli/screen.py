"""`vga screen`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from app.cli.terminal import HierarchyOption, ImageArgument, JsonOption, check_drawing, note_hierarchy, show
from vga_common.errors import InputError


def screen(
    image: ImageArgument,
    hierarchy: HierarchyOption = None,
    as_json: JsonOption = False,
    draw: Annotated[
        Path | None, typer.Option(help="Save the screenshot with each element's number on it.")
    ] = None,
    since: Annotated[Path | None, typer.Option(help="An earlier screenshot: say what has changed.")] = None,
) -> None:
    """List what is on a screenshot: elements with their labels, values and states. No language model runs."""
    from app.serving.documents import describe
    from app.serving.screen_cache import Upload
    from screens.changes import changes
    from screens.draw import draw_document
    from screens.hierarchy import parse_hierarchy
    from screens.image import decode
    from screens.perception.outline import BLANK, phrase
    from screens.screen import Screen
    from vga_common.outputs import replacing

    check_drawing(draw, [image, hierarchy, since])
    data, source = image.read_bytes(), hierarchy.read_bytes() if hierarchy else b""
    tree = parse_hierarchy(source)
    read = Screen(decode(data), tree)
    try:
        earlier = Screen(decode(since.read_bytes())) if since else None
    except InputError as error:
        raise InputError(f"--since {since}: {error}") from None
    reply = describe(Upload(data, source if tree else None).id, read, earlier if as_json else None)
    text = reply.text
    if earlier and not as_json:
        added, removed, changed = changes(earlier, read)
        lines = [f"added {phrase(e)}" for e in added] + [f"removed {phrase(e)}" for e in removed]
        for old, new in changed:
            same = phrase(replace(old, id=new.id)) == phrase(new)
            lines.append(f"moved {phrase(new)}" if same else f"changed {phrase(old)} to {phrase(new)}")
        lines = [BLANK] * reply.blank + lines
        text = "\n".join(lines) or "Nothing has changed."
    show(reply if as_json else text)
    note_hierarchy(hierarchy, reply.hierarchy)
    if draw:
        with replacing(draw) as file:
            draw_document(read.shot, read.document).save(file)
