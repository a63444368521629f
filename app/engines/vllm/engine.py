"""The production engine: one or more vLLM servers over pooled HTTP."""

import asyncio
import io
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import aiohttp
import numpy as np

from app.engines.base import Chunk, Sampling
from app.engines.vllm.fleet import Fleet, Server
from app.engines.vllm.wire import (
    Failed,
    LostImage,
    Overloaded,
    Unreachable,
    failure,
    gateway_stops,
    image_uuid,
    parse_event,
    request_body,
    until_stop,
)
from app.errors import ApiError, Interrupted, engine_unavailable
from app.metrics import Metrics
from app.model import ServedModel
from app.scheduler import Scheduler
from app.settings import Settings
from screens.image import Screenshot
from screens.prompt.prompter import Picture, Prompt, Turn
from screens.runtime import thread_count
from screens.screen import Screen
from vga_common.types import Json

_CHECK_SECONDS = 2
_HEALTH_TIMEOUT = aiohttp.ClientTimeout(total=20)
_FIRST_CHECK_SECONDS = 60
_TOKEN_TOLERANCE = 8  # An operator's own chat template may differ from the checkpoint's by a few tokens.
_ATTEMPTS = 3  # A request that kills an engine must not get to kill them all.


class VllmEngine:
    def __init__(self, model: ServedModel, settings: Settings, metrics: Metrics) -> None:
        self._model = model
        self._metrics = metrics
        self._max_silence = settings.engine_timeout
        self._scheduler = Scheduler(thread_count())
        self._fleet = fleet = Fleet(settings.engine_urls)
        self._checks: dict[Server, asyncio.Task[None]] = {}
        metrics.engines.labels("ready").set_function(lambda: sum(not s.problem for s in fleet.servers))
        metrics.engines.labels("down").set_function(lambda: sum(bool(s.problem) for s in fleet.servers))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # vLLM closes a connection after 5 idle seconds; closing first avoids writing to a dead one.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
        timeout = aiohttp.ClientTimeout(sock_connect=5)
        async with aiohttp.ClientSession(
            connector=connector, timeout=timeout, read_bufsize=2**20
        ) as self._http:
            await self._start_checks()
            watcher = asyncio.create_task(self._watch())
            try:
                if self._checks:
                    await asyncio.wait(self._checks.values(), timeout=_FIRST_CHECK_SECONDS)
                yield
            finally:
                for task in (watcher, *self._checks.values()):
                    task.cancel()

    def context(self) -> int:
        return min(server.context for server in self._fleet.ready()) - _TOKEN_TOLERANCE

    async def generate(self, prompt: Prompt, sampling: Sampling, tenant: str) -> AsyncGenerator[Chunk]:
        # The first screen picks the server, since all of a conversation's prompts start with it.
        first = next(iter(prompt.views), None)
        screen, image = (first.shot.id, image_uuid(tenant, first)) if first else (None, "")
        failed: list[Server] = []
        while True:
            server, reason = self._fleet.choose(screen, image, failed)
            self._metrics.routed.labels(reason).inc()
            started = False
            chunks = self._stream(server, prompt, sampling, tenant)
            if stops := gateway_stops(sampling):
                chunks = until_stop(chunks, stops)
            try:
                async with aclosing(chunks):
                    async for chunk in chunks:
                        started = True
                        yield chunk
                return
            except LostImage:
                self._metrics.retries.labels("lost_image").inc()
            except (Unreachable, Failed) as error:
                failed.append(server)
                self._note_failure(server, error, failed, started)
            finally:
                server.suspect |= not started

    def _note_failure(self, server: Server, error: Exception, failed: list[Server], started: bool) -> None:
        """Raises unless the request may be sent again."""
        unreachable = isinstance(error, Unreachable)
        if unreachable:
            server.report(server.problem or str(error))
        if started:
            raise Interrupted from None
        if len(failed) < _ATTEMPTS and failed.count(server) < 2:
            self._metrics.retries.labels("unreachable" if unreachable else "error").inc()
        elif unreachable or isinstance(error, Overloaded):
            raise engine_unavailable(f"vLLM {error if unreachable else 'is overloaded.'}") from None
        else:
            raise ApiError(502, f"vLLM failed: {error}", "engine_error") from None

    async def _stream(
        self, server: Server, prompt: Prompt, sampling: Sampling, tenant: str
    ) -> AsyncGenerator[Chunk]:
        uuids = {image_uuid(tenant, view) for view in prompt.views}
        held = {uuid for uuid in uuids if uuid in server.seen}
        started = finished = False
        server.load += 1
        try:
            body = await self._scheduler.run(
                tenant,
                lambda: request_body(self._model.prompter, prompt, sampling, tenant, server.model_id, held),
            )
            posting = self._request(server, "POST", "chat/completions", data=io.BytesIO(body))
            async with await server.wait_for(posting) as response:
                if response.status != 200:
                    problem = failure(response.status, await server.wait_for(response.read()))
                    # vLLM words a missing image in several ways, so only a refusal of the pixels is final.
                    raise LostImage(problem) if held and isinstance(problem, ApiError) else problem
                while line := await server.wait_for(response.content.readline()):
                    if not line.startswith(b"data: {") or (chunk := parse_event(line[6:])) == Chunk():
                        continue
                    server.heard_at = time.monotonic()
                    if not started:
                        server.seen.update(dict.fromkeys(uuids, True))
                        for uuid in uuids:
                            self._metrics.looked_up("engine_image", uuid in held)
                    started, finished = True, finished or chunk.finish_reason is not None
                    yield chunk
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(_cannot_reach(error)) from None
        except (LostImage, Failed) as error:
            for uuid in held:  # Forgetting them makes the next attempt send the pixels.
                server.seen.pop(uuid, None)
            if isinstance(error, LostImage) and (started or not held):  # A retry would not help.
                raise Failed(error) from None
            raise
        finally:
            server.load -= 1
        if not finished:
            raise Unreachable("ended a reply early.")

    def _request(
        self, server: Server, method: str, path: str, **options: Any
    ) -> Awaitable[aiohttp.ClientResponse]:
        named = server.named
        headers = {"Host": named.host_port_subcomponent or "", "Content-Type": "application/json"}
        if named.scheme == "https":
            options["server_hostname"] = named.raw_host
        return self._http.request(method, server.url / "v1" / path, headers=headers, **options)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            await self._start_checks()

    async def _start_checks(self) -> None:
        await self._fleet.discover()
        checks, self._checks = self._checks, {}
        for server in self._fleet.servers:
            if server.silence > self._max_silence:
                server.give_up(f"has been silent for {self._max_silence:g} seconds.")
            check = checks.pop(server, None)
            self._checks[server] = (
                check if check and not check.done() else asyncio.create_task(self._check(server))
            )
        for check in checks.values():
            check.cancel()

    async def _check(self, server: Server) -> None:
        try:
            async with await self._request(server, "GET", "models", timeout=_HEALTH_TIMEOUT) as response:
                if response.status != 200:
                    return server.report(f"answers HTTP {response.status}.")
                cards = json.loads(await response.read())["data"]
            # It may have restarted with another model since the last check.
            if problem := self._adopt(server, cards):
                server.report(problem)
            elif server.problem or server.suspect:
                server.report(await self._probe(server))
        except TimeoutError:
            server.give_up("does not answer.")
        except aiohttp.ClientError as error:
            server.report(_cannot_reach(error))
        except Unreachable as error:
            server.report(server.problem or str(error))
        except (LookupError, TypeError, ValueError):
            server.report("did not answer as vLLM does.")

    def _adopt(self, server: Server, cards: list[Json]) -> str | None:
        """Replies name our model and version, so the server must hold exactly that."""
        model = self._model.resolved
        for card in cards:
            if (
                card["id"] == f"{model.name}@{model.version}"
                or str(card.get("root")).rstrip("/") == model.source
            ):
                server.model_id, server.context = card["id"], int(card["max_model_len"])
                return None
        served = ", ".join(card["id"] for card in cards)
        return f"serves {served}, not {model.name}@{model.version}. Give both the same --model."

    async def _probe(self, server: Server) -> str | None:
        """Without our plugin, vLLM silently tiles a single view. Only the token count shows it."""
        blank = Screen(Screenshot("probe", np.zeros((8, 8, 3), np.uint8)))
        turn = Turn("user", (Picture(blank, single=True, with_text=False), "Hello"))
        prompt = self._model.prompter.build([turn], server.context)
        server.suspect = False
        server.seen.pop(image_uuid("probe", prompt.views[0]), None)
        try:
            chunks = [chunk async for chunk in self._stream(server, prompt, Sampling(max_tokens=1), "probe")]
        except Overloaded:
            return server.problem
        except Failed as error:
            return f"fails on every request. It said: {error}"
        except ApiError as error:
            return f"refuses a single view; start it with `vga engine`. It said: {error}"
        counted = sum(chunk.usage.prompt_tokens for chunk in chunks if chunk.usage)
        if abs(counted - len(prompt.token_ids)) > _TOKEN_TOLERANCE:
            return (
                f"counts {counted} tokens for a single view, not {len(prompt.token_ids)}: the vga plugin "
                "is not active. Install vga in vLLM's environment and start it with `vga engine`."
            )
        return None


def _cannot_reach(error: Exception) -> str:
    return f"cannot be reached ({type(error).__name__})."
