"""What is timed. Each workload yields its figures under the names of the table's rows."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from loadtest.benchmarks.compare import results as r
from loadtest.benchmarks.compare.contenders import BRIEFLY, Gateway, Peer, user
from loadtest.benchmarks.compare.inputs import Screens, hierarchy
from screens.image import decode
from screens.perception.text.ocr import read_lines
from screens.prompt.families import Family
from vga_common.types import Json

QUESTIONS = (
    "What is the title of this screen?",
    "What does the last button say?",
    "What is the first item shown?",
    "Which tab or option is selected?",
)
_SECOND = ("What time is it?", "How many options are listed?", "What does the top line say?")
_THIRD = ("Which app is this?", "What number is shown?", "Which language is this in?")
_TARGETS = ("Where do I tap to go back?", "Where do I tap to open the menu?", "Where do I tap to search?")
_ESSAY = "Write a long, detailed paragraph describing the layout, colours and purpose of this image."
_AGENT = "You operate a phone. Your goal is to open the settings. Say what to tap next."
_IDLE_SECONDS = 1.5

Figures = Iterator[tuple[str, float]]
Workload = Callable[[Peer, Screens], Figures]


def visit(server: Peer, screens: Screens) -> Figures:
    """`/v1/ask` may answer without the model, so the gateway's follow-ups come after a chat of their own."""
    first, second, third = map(screens.pick, (QUESTIONS, _SECOND, _THIRD))
    yield r.NEW, _timed(server.ask, image := screens.next(), first)
    if isinstance(server, Gateway):
        screens.position -= 1
        yield r.BY_MODEL, server.chat([user(image := screens.next(), first + BRIEFLY)]).seconds
    yield r.IMAGE_FIRST, server.chat([user(image, second + BRIEFLY)]).seconds
    yield r.TEXT_FIRST, server.chat([user(third + BRIEFLY, image)]).seconds


def anyres(server: Peer, screens: Screens) -> Figures:
    """Through chat, which always runs the model."""
    question = screens.pick(QUESTIONS)
    yield r.ANYRES, server.chat([user(screens.next(), question + BRIEFLY, detail="high")]).seconds


def locate(server: Peer, screens: Screens) -> Figures:
    target = screens.pick(_TARGETS)
    yield r.LOCATE, _timed(server.ask, screens.next(), target, task="locate")


def long_answer(server: Peer, screens: Screens) -> Figures:
    """The time to the first token, and 99 more at the measured rate, since a reply may end early.

    The base model describes most screens in ten tokens however it is asked, so peers are told not to stop.
    """
    stream = server.chat([user(screens.next(), _ESSAY)], 100, **server.endless)
    yield r.GENERATED, stream.tokens
    if stream.text and stream.tokens > 1:
        each = (stream.seconds - stream.first_seconds) / (stream.tokens - 1)
        yield r.LONG, stream.first_seconds + 99 * each
        yield r.TOKEN, each
        yield r.REPEATED, repeated_share(stream.text)


def repeated_share(text: str) -> float:
    """Of its runs of three words. A model that loops would flatter n-gram speculation."""
    words = text.split()
    runs = list(zip(words, words[1:], words[2:], strict=False))
    return 1 - len(set(runs)) / len(runs) if runs else 0.0


def episode(server: Peer, screens: Screens) -> Figures:
    messages: list[Json] = []
    seconds = 0.0
    for _ in range(5):
        messages.append(user("Next step?" if messages else _AGENT, screens.next()))
        seconds += server.chat(messages, 8).seconds
        messages.append({"role": "assistant", "content": "Tap the menu."})
    yield r.EPISODE, seconds


def crowd(server: Peer, screens: Screens) -> Figures:
    calls = [(screens.pick(QUESTIONS), screens.next()) for _ in range(8)]
    with ThreadPoolExecutor(len(calls)) as callers:
        yield r.CROWD, _timed(lambda: list(callers.map(lambda call: server.ask(call[1], call[0]), calls)))


def front_cpu(server: Peer, screens: Screens) -> Figures:
    """At `high` detail, chat reads no text. What a server spends when idle is taken off, or a slow model
    would count against what is in front of it."""
    message = user(screens.next((1080, 2400)), QUESTIONS[0], detail="high")
    start = server.cpu_seconds()
    time.sleep(_IDLE_SECONDS)
    before = server.cpu_seconds()
    seconds = server.chat([message], 1).seconds
    yield r.FRONT_CPU, server.cpu_seconds() - before - (before - start) / _IDLE_SECONDS * seconds


def tall(server: Peer, screens: Screens) -> Figures:
    """The short capture is the top of the tall one."""
    question, target, start = screens.pick(QUESTIONS), screens.pick(_TARGETS), screens.position
    for height in r.HEIGHTS:
        for row, words, task in ((r.TALL_ANSWER, question, "answer"), (r.TALL_LOCATE, target, "locate")):
            screens.position = start
            yield row.format(height), _timed(server.ask, screens.stacked(height), words, task=task)


def large_hierarchy(server: Peer, screens: Screens) -> Figures:
    """The screen is read beforehand, or the fixed cost of that would hide the growth."""
    target, image = screens.pick(_TARGETS), screens.next((1080, 2400))
    shot = decode(image)
    lines = read_lines(shot.pixels)
    server.ask(image, target, task="locate")
    for nodes in r.NODES:
        tree = hierarchy(shot.size, lines, nodes)
        yield r.HIERARCHY.format(nodes), _timed(server.ask, image, target, task="locate", hierarchy=tree)


def cold(model: str, screens: Screens) -> Figures:
    """A new process each time, with the model already on disk."""
    asked = {r.COLD_ANSWER: ("answer", screens.pick(QUESTIONS)), r.COLD_LOCATE: ("locate", _TARGETS[0])}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "screen.png").write_bytes(screens.next())
        for row, (task, words) in asked.items():
            ask = [sys.executable, "-m", "app.cli", "ask", str(file), words, "--task", task, "--model", model]
            yield row, _timed(subprocess.run, ask, capture_output=True, check=True)


def overhead(gateway: Peer, engine: Peer, family: Family, screens: Screens) -> float:
    """The share that the gateway adds to the time of its own vLLM, given the pixels that it would be sent."""
    image = screens.next()
    screens.position -= 1
    resized = screens.next(family.tiled_size(decode(image).size))
    through = gateway.chat([user(image, QUESTIONS[0], detail="high")], 1).seconds
    return through / engine.chat([user(resized, QUESTIONS[0])], 1).seconds - 1


def _timed(function: Callable[..., object], *args: object, **options: object) -> float:
    started = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - started
