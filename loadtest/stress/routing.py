"""How often a follow-up finds its screen in vLLM's cache, with our routing and with round-robin.

    python -m loadtest.stress.routing

Two real engines stand behind two gateways, which take requests in turn. For round-robin each gateway knows
one engine; for ours each knows both. Then one engine is stopped gracefully under the same load.
It starts its own servers on loopback, and exits with 1 if under 90% of follow-ups hit, or a request is lost.
"""

import argparse
import asyncio
import itertools
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

import aiohttp

from loadtest.harness.servers import vllm
from loadtest.harness.stack import chat_body, child_serving, gateway, screen, tiny_model
from loadtest.harness.tiny_qwen import VLLM_FLAGS

SIZE = 320, 576
CACHED = 160  # Of a screen's 180 tokens, vLLM caches this many, in whole blocks.
FOLLOW_UPS = 3
AGENTS = 8


async def episodes(urls: Sequence[str], screens: Iterable[int], after: Callable[[int], None]) -> Counter[str]:
    counts: Counter[str] = Counter()
    turns, numbers = itertools.cycle(urls), iter(screens)

    async def agent(http: aiohttp.ClientSession) -> None:
        for number in numbers:
            image, chance = screen(number, SIZE)[0], random.Random(number)
            for step in range(1 + FOLLOW_UPS):
                await asyncio.sleep(chance.random() / 10)  # In lockstep, agents would always get one engine.
                body = chat_body(image, f"Question {step}") | {"max_tokens": 8}
                async with http.post(f"{next(turns)}/v1/chat/completions", json=body) as response:
                    usage = (await response.json()).get("usage")
                counts.update(sent=1, lost=not usage)
                if usage and step:
                    hit = usage["prompt_tokens_details"]["cached_tokens"] >= CACHED
                    counts.update(follow_ups=1, hits=hit, first=step == 1, first_hits=hit and step == 1)
                after(counts["sent"])

    async with aiohttp.ClientSession() as http:
        await asyncio.gather(*(agent(http) for _ in range(AGENTS)))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--screens", type=int, default=100, help="for each of the three runs")
    count = parser.parse_args().screens
    numbers = itertools.count()

    def run(name: str, urls: Sequence[str], after: Callable[[int], None] = lambda _: None) -> Counter[str]:
        c = asyncio.run(episodes(urls, itertools.islice(numbers, count), after))
        print(
            f"{name}: {c['hits']} of {c['follow_ups']} follow-ups hit ({c['hits'] / c['follow_ups']:.0%}), "
            f"{c['first_hits']} of {c['first']} first ones; {c['lost']} of {c['sent']} requests lost"
        )
        return c

    with tiny_model() as model, ExitStack() as servers, ExitStack() as fronts:
        engines = [servers.enter_context(vllm(model, *VLLM_FLAGS)) for _ in range(2)]

        def front(*known: str) -> str:
            return fronts.enter_context(gateway("--model", model, *(f"--vllm-url={url}" for url in known)))[0]

        run("Round-robin", [front(engine) for engine in engines])
        fronts.close()
        gateways = [front(*engines) for _ in engines]
        ours = run("By screen", gateways)
        leaving = child_serving(engines[0])
        stopping = run(
            "One engine stopped", gateways, lambda sent: leaving.terminate() if sent == count else None
        )
        leaving.wait(120)
    sys.exit(ours["hits"] < 0.9 * ours["follow_ups"] or bool(ours["lost"] + stopping["lost"]))


if __name__ == "__main__":
    main()
