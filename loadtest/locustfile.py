"""Load on a gateway: locust -f loadtest/locustfile.py -H http://127.0.0.1:8000

It imports nothing of ours, so it can be copied to any machine with locust and Pillow. It sends VGA_API_KEY.
"""

import base64
import io
import json
import logging
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import gevent
from locust import HttpUser, events, task
from locust.env import Environment
from PIL import Image, ImageDraw, ImageFont
from requests import RequestException, Response

Json = dict[str, Any]

_WORDS = ("Account", "Basket", "Camera", "Delivery", "Events", "Friends", "Gallery", "History", "Invoices")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_TIMEOUT = 660  # Past the gateway's own deadline.


@events.init_command_line_parser.add_listener  # type: ignore[untyped-decorator]
def _options(parser: Any) -> None:
    add = parser.add_argument_group("VGA").add_argument
    add("--screens", default="", help="A folder of screenshots. Without one, each screen is drawn anew.")
    add("--resolution", default="auto", choices=("auto", "336", "anyres"))
    add("--max-tokens", type=int, default=40)
    add("--think", type=float, default=1.0, help="Mean seconds between one user's requests.")
    add("--max-p95", type=float, default=8.0, help="Seconds. A slower run exits with 1.")
    add("--max-error-rate", type=float, default=0.01, help="From 0 to 1. A run with more exits with 1.")


@events.init.add_listener  # type: ignore[untyped-decorator]
def _check_folder(environment: Environment, **_: Any) -> None:
    if (folder := environment.parsed_options and environment.parsed_options.screens) and not _files(folder):
        raise SystemExit(f"--screens: there is no PNG, JPEG or WebP file in {folder}.")


@events.quitting.add_listener  # type: ignore[untyped-decorator]
def _verdict(environment: Environment, **_: Any) -> None:
    options, runner, total = environment.parsed_options, environment.runner, environment.stats.total
    if not (options and runner) or options.worker:
        return
    p95 = total.get_response_time_percentile(0.95) / 1000
    problems = {
        "no request finished": not total.num_requests,
        "the load test itself raised an exception": bool(runner.exceptions),
        f"p95 is {p95:g} s, over {options.max_p95:g}": p95 > options.max_p95,
        f"the error rate is {total.fail_ratio:.3g}, over {options.max_error_rate:g}": total.fail_ratio
        > options.max_error_rate,
    }
    if failed := [problem for problem, found in problems.items() if found]:
        logging.error("Failed: %s.", "; ".join(failed))
        for error in environment.stats.errors.values():
            logging.error("%d of %s: %s", error.occurrences, error.name, error.error)
    environment.process_exit_code = int(bool(failed))


@dataclass(frozen=True)
class Screen:
    file: bytes
    label: str
    """Something to ask about."""

    @property
    def base64(self) -> str:
        return base64.b64encode(self.file).decode()


@cache
def _files(folder: str) -> list[Path]:
    return [path for path in Path(folder).expanduser().rglob("[!.]*") if path.suffix.lower() in _SUFFIXES]


def _from_folder(folder: str) -> Screen:
    # Decoders ignore what follows an image, but every cache is keyed on the whole file.
    return Screen(random.choice(_files(folder)).read_bytes() + os.urandom(16), "Settings")


def _drawn() -> Screen:
    """A list of ten rows, whose words, numbers and colour differ each time."""
    image = Image.new("RGB", (1080, 1920), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(44)
    accent = f"hsl({random.randrange(360)}, 70%, 35%)"
    labels = [f"{random.choice(_WORDS)} {random.randrange(10_000)}" for _ in range(10)]
    draw.rectangle((0, 0, 1080, 200), accent)
    draw.text((60, 110), random.choice(_WORDS), "white", font)
    for row, label in enumerate(labels):
        top = 270 + 140 * row
        draw.text((60, top), label, "#202020", font)
        draw.text((1020, top), f"${random.uniform(1, 500):.2f}", accent, font, "ra")
        draw.line((60, top + 95, 1020, top + 95), "#d0d0d0", 2)
    draw.rounded_rectangle((60, 1720, 1020, 1840), 60, accent)
    draw.text((540, 1780), "Continue", "white", font, "mm")
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return Screen(file.getvalue(), random.choice(labels))


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _read_reply(response: Response) -> Json:
    reply: Json = response.json()
    status, target, screen = reply["status"], reply["target"], reply["screen"]
    _require(isinstance(reply["answer"], str) and screen["id"], "no answer or screen id")
    _require(status in ("grounded", "not_on_screen", "unverified"), "an unknown status")
    _require(status != "not_on_screen" or target is None, "a target that is not on the screen")
    _require(status != "grounded" or target or reply["task"] == "check", "grounded, with no target")
    if target:
        x, y = target["tap"]
        _require(0 <= x < screen["width"] and 0 <= y < screen["height"], "a tap outside the screen")
    return reply


def _choices(response: Response) -> Iterator[Json]:
    done = False
    for line in response.iter_lines():
        if line == b"data: [DONE]":
            done = True
        elif line.startswith(b"data: "):
            event = json.loads(line[6:])
            if "error" in event:
                raise ValueError(f"{event['error']['code']} in the stream")
            yield from event["choices"]
    _require(done, "a stream with no end")


class Caller(HttpUser):
    """Of every ten requests, six bring a new screen and four are follow-ups."""

    def on_start(self) -> None:
        self._options: Any = self.environment.parsed_options
        self._common = {"resolution": self._options.resolution, "max_tokens": self._options.max_tokens}
        if keys := os.environ.get("VGA_API_KEY", "").replace(",", " ").split():
            self.client.headers["Authorization"] = f"Bearer {keys[0]}"

    def wait_time(self) -> float:
        return float(self._options.think * random.uniform(0.5, 1.5))

    @task(1)
    def episode(self) -> None:
        """An agent finds what to tap, reads a value, checks a claim, and moves to the next screen."""
        for step in range(2):
            screen, screen_id = self._screen(), None
            history: list[Json] = []
            for kind, question in (
                ("locate", f"Open {screen.label}"),
                ("answer", f"What is shown beside {screen.label}?"),
                ("check", "There is a Continue button."),
            ):
                if step or history:
                    time.sleep(self.wait_time())
                fields = self._common | {"task": kind, "question": question, "history": history}
                if not (reply := self._ask(screen, screen_id, fields)):
                    return
                screen_id = reply["screen"]["id"]
                history.append({"question": question, "answer": reply["answer"]})

    @task(2)
    def one_off(self) -> None:
        screen = self._screen()
        fields = self._common | {"question": f"How much is {screen.label}?"}
        self._post("one-off ask", "/v1/ask", _read_reply, data=fields, files={"image": screen.file})

    @task(2)
    def chat(self) -> None:
        detail = {"auto": "auto", "336": "low", "anyres": "high"}[self._options.resolution]
        image = {"url": f"data:image/png;base64,{self._screen().base64}", "detail": detail}
        content = [{"type": "image_url", "image_url": image}, {"type": "text", "text": "What can I do here?"}]
        body = {"model": "vga", "stream": True, "max_tokens": self._options.max_tokens}
        started = time.perf_counter()

        def read(response: Response) -> Json:
            first, finish = None, None
            for choice in _choices(response):
                finish = finish or choice.get("finish_reason")
                if first is None and (finish or choice["delta"].get("content")):
                    first = (time.perf_counter() - started) * 1000
            _require(finish in ("stop", "length"), "a stream with no finish reason")
            # It is logged straight into its own row, so that it does not count as a request.
            self.environment.stats.get("chat: first token", "SSE").log(first, 0)
            return {}

        messages = [{"role": "user", "content": content}]
        self._post("chat", "/v1/chat/completions", read, json=body | {"messages": messages}, stream=True)

    def _screen(self) -> Screen:
        if self._options.screens:
            return _from_folder(self._options.screens)
        # On a thread, since drawing would otherwise stall the other users and count in their times.
        screen: Screen = gevent.get_hub().threadpool.apply(_drawn)
        return screen

    def _ask(self, screen: Screen, screen_id: str | None, fields: Json) -> Json | None:
        name = "episode: new screen"
        if screen_id:
            reply = self._post(
                "episode: follow-up", "/v1/ask", _read_reply, json=fields | {"screen_id": screen_id}
            )
            if reply != {}:
                return reply
            name = "episode: screen resent"
        return self._post(name, "/v1/ask", _read_reply, json=fields | {"image": screen.base64})

    def _post(self, name: str, path: str, read: Callable[[Response], Json], **request: Any) -> Json | None:
        """What `read` gives, None after a failure, or {} when this gateway does not know the screen."""
        started = time.perf_counter()
        with self.client.post(path, name=name, catch_response=True, timeout=_TIMEOUT, **request) as response:
            try:
                _require(response.status_code, f"no reply: {type(response.error).__name__}")
                if response.status_code == 200:
                    return read(response)
                code = response.json()["error"]["code"] if response.text.startswith('{"error"') else ""
                forgotten = code == "screen_not_found" and "screen_id" in request.get("json", ())
                _require(forgotten, f"HTTP {response.status_code} {code}")
                response.success()
                return {}
            except (ValueError, LookupError, TypeError, RequestException) as error:
                response.failure(str(error) if type(error) is ValueError else f"a broken reply: {error!r}")
                return None
            finally:
                # Locust would time a stream only up to its headers.
                response.request_meta["response_time"] = (time.perf_counter() - started) * 1000
