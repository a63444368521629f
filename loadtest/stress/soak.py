"""Thousands of distinct screens from twice as many callers as the gateway admits, with vLLM killed twice.

    python -m loadtest.stress.soak

Every chat reply is compared with plain transformers on that screen, and every tap with where the word was
drawn. It starts its own servers on loopback, stops by itself, and exits with 1 if anything was wrong.
"""

import argparse
import asyncio
import itertools
import json
import math
import statistics
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import psutil
from pybase64 import b64encode_as_string

from loadtest.harness.servers import free_port, vllm
from loadtest.harness.stack import chat_body, gateway, screen, tiny_model
from loadtest.harness.tiny_qwen import VLLM_FLAGS, Reference
from screens.image import content_id
from vga_common.types import Json

SIZE = 192, 352
PLACES = 8
ASK_EVERY = 20
TOLERANCE = 2e-3
MAX_GROWTH = 0.1
MAX_SECONDS = 3600


class Soak:
    def __init__(self, http: aiohttp.ClientSession, count: int) -> None:
        self.http = http
        self.count = count
        self.numbers = iter(range(count))
        self.answered = 0
        self.outcomes: Counter[str] = Counter()
        self.logprobs: dict[int, list[float]] = {}
        self.memory: list[tuple[int, float]] = []
        self.probes: list[float] = []

    async def caller(self) -> None:
        for number in self.numbers:
            while (pause := await self.attempt(number)) is not None:  # noqa: ASYNC110
                await asyncio.sleep(pause)
            self.answered += 1

    async def attempt(self, number: int) -> float | None:
        """How long to wait before sending this screen again, if it was refused."""
        image, word = screen(number, SIZE)
        asking, stream = number % ASK_EVERY == 0, number % 3 == 0
        if asking:
            body: Json = {"image": b64encode_as_string(image), "question": "Tap Continue", "max_tokens": 2}
        else:
            body = chat_body(image, question(number)) | {"logprobs": True, "top_logprobs": 5}
        route = "/v1/ask" if asking else "/v1/chat/completions"
        async with self.http.post(route, json=body | {"stream": stream}) as response:
            data = await response.read()
        events = [line[6:] for line in data.split(b"\n") if line.startswith(b"data: {")] or [data]
        first, last = json.loads(events[0]), json.loads(events[-1])
        if error := last.get("error"):
            streamed = response.status == 200
            clean = error["code"] in ("overloaded", "engine_unavailable", "engine_error")
            self.outcomes[
                f"{'refused' if clean else 'WRONG'}: {error['code']}{' mid-stream' * streamed}"
            ] += 1
            return float(response.headers.get("Retry-After", 2)) if clean else None
        if asking:
            right = last["screen"]["id"] == content_id(image) and last["target"]
            self.outcomes["right tap" if right and word.contains(*right["tap"]) else "WRONG tap"] += 1
        elif last["choices"][0]["finish_reason"]:
            top = first["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
            self.logprobs[number] = [entry["logprob"] for entry in top]
        else:
            self.outcomes["WRONG: cut short with no error"] += 1
        return None

    async def watch(self, process: psutil.Process) -> None:
        while self.answered < self.count:
            started = time.perf_counter()
            async with self.http.get("/healthz", raise_for_status=True):
                self.probes.append(time.perf_counter() - started)
            self.memory.append((self.answered, process.memory_info().rss / 2**20))
            await asyncio.sleep(0.5)

    async def kill_twice(self, engine: ExitStack, model: str, port: int) -> None:
        for third in (1, 2):
            while self.answered < self.count * third // 3:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
            print(f"Killing vLLM after {self.answered} screens", file=sys.stderr)
            engine.close()
            await asyncio.to_thread(engine.enter_context, vllm(model, *VLLM_FLAGS, port=port))

    def compare(self, reference: Reference) -> None:
        def agree(one: list[float], other: list[float]) -> bool:
            return all(math.isclose(a, b, abs_tol=TOLERANCE) for a, b in zip(one, other, strict=True))

        for number, found in self.logprobs.items():
            _, expected = reference.greedy(screen(number, SIZE)[0], question(number), 1)
            self.outcomes["right chat reply" if agree(found, expected) else "WRONG chat reply"] += 1
        # If many replies were alike, this check could not notice one caller getting another's.
        alike = sum(itertools.starmap(agree, itertools.pairwise(self.logprobs.values())))
        print(f"Consecutive replies too alike to tell apart: {alike}")

    def report(self) -> bool:
        for outcome, count in sorted(self.outcomes.items()):
            print(f"{count:>7}  {outcome}")
        slowest, median = 1000 * max(self.probes), 1000 * statistics.median(self.probes)
        print(f"/healthz: {len(self.probes)} answers, median {median:.0f} ms, slowest {slowest:.0f} ms")
        fifths = [
            max(mb for done, mb in self.memory if done <= self.count * fifth / 5) for fifth in range(1, 6)
        ]
        print("Peak gateway memory by each fifth of the run, MB:", *(f"{mb:.0f}" for mb in fifths))
        flat = fifths[-1] <= fifths[0] * (1 + MAX_GROWTH)
        return flat and not any(outcome.startswith("WRONG") for outcome in self.outcomes)


def question(number: int) -> str:
    return f"What is {number}?"


async def run(count: int, model: str) -> Soak:
    port = free_port()
    options = ("--max-requests", str(PLACES), "--cache-mb", "16")  # It fills during the warm-up.
    with ExitStack() as engine:
        engine_url = engine.enter_context(vllm(model, *VLLM_FLAGS, port=port))
        with gateway("--model", model, "--vllm-url", engine_url, *options) as (url, pid):
            async with aiohttp.ClientSession(url) as http, asyncio.timeout(MAX_SECONDS):
                soak, process = Soak(http, count), psutil.Process(pid)
                callers = (soak.caller() for _ in range(2 * PLACES))
                await asyncio.gather(*callers, soak.watch(process), soak.kill_twice(engine, model, port))
            print(f"The gateway used {sum(process.cpu_times()[:2]):.0f} s of CPU")
    return soak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--screens", type=int, default=5000)
    count = parser.parse_args().screens
    with tiny_model() as model:
        soak = asyncio.run(run(count, model))
        soak.compare(Reference(Path(model)))
    sys.exit(not soak.report())


if __name__ == "__main__":
    main()
