"""The vLLM servers: finding them, knowing which are healthy, and choosing one for a screen."""

import asyncio
import hashlib
import logging
import socket
import time
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from cachetools import LRUCache
from yarl import URL

from app.errors import engine_unavailable

log = logging.getLogger(__name__)

T = TypeVar("T")

_DNS_SECONDS = 5
# A screen leaves its server when that one has this much more than its share. The spare places keep
# small numbers from counting as imbalance.
_OVERLOAD = 1.25
_SPARE = 2


@dataclass(eq=False)
class Server:
    url: URL
    """The URL with its host name replaced by one address."""
    named: URL
    """The URL as the operator wrote it, for the Host header and the certificate."""
    problem: str | None = "has not been checked yet"
    suspect: bool = False
    """Whether it failed or ignored a request. If so, the next health check makes it generate a token."""
    model_id: str = ""
    context: int = 0
    load: int = 0
    seen: LRUCache[str, bool] = field(default_factory=lambda: LRUCache(1024))
    """The images that it probably still holds."""
    heard_at: float = 0
    _waits: set[asyncio.Timeout] = field(default_factory=set)

    def report(self, problem: str | None) -> None:
        if problem != self.problem:
            level = logging.ERROR if problem else logging.INFO
            log.log(level, "vLLM at %s %s", self.url.with_user(None), problem or "is ready")
        if problem:
            self.seen.clear()
        self.problem = problem

    async def wait_for(self, reply: Awaitable[T]) -> T:
        """Raises TimeoutError if the server is given up meanwhile."""
        if not self._waits:
            self.heard_at = time.monotonic()
        async with asyncio.timeout(None) as wait:
            self._waits.add(wait)
            try:
                return await reply
            finally:
                self._waits.discard(wait)

    @property
    def silence(self) -> float:
        """For how long it has had work and produced nothing. Being busy with others is not silence."""
        return time.monotonic() - self.heard_at if self._waits else 0

    def give_up(self, problem: str) -> None:
        """Fails the requests that wait on a hung server. `report` alone would let them finish."""
        self.report(problem)
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)


class Fleet:
    def __init__(self, urls: Sequence[str]) -> None:
        self._addresses: dict[URL, list[str]] = {URL(url): [] for url in urls}
        self.servers: list[Server] = []

    async def discover(self) -> None:
        """Each address of each name is a server, as a headless Service lists its pods."""
        found = await asyncio.gather(*map(_resolve, self._addresses))
        # A failed lookup keeps the last answer: DNS may be down while the servers are not.
        self._addresses = {
            named: new or old for (named, old), new in zip(self._addresses.items(), found, strict=True)
        }
        wanted = {named.with_host(host): named for named, hosts in self._addresses.items() for host in hosts}
        known = {server.url: server for server in self.servers}
        for url in known.keys() - wanted.keys():
            log.info("vLLM at %s has left", url.with_user(None))
        self.servers = [known.get(url) or Server(url, named) for url, named in wanted.items()]

    def ready(self) -> list[Server]:
        if ready := [server for server in self.servers if server.problem is None]:
            return ready
        problem = self.servers[0].problem if self.servers else "has a name that does not resolve."
        raise engine_unavailable(f"No engine can answer: vLLM {problem}")

    def choose(
        self, screen: str | None, image: str = "", failed: Collection[Server] = ()
    ) -> tuple[Server, str]:
        """A server, and whether "screen" or "load" decided.

        Rendezvous hashing makes every gateway pick the same one, and moves few screens when servers come
        and go. A server that already holds `image` may take twice the usual load.
        """
        ready = self.ready()
        servers = [server for server in ready if server not in failed] or ready
        if screen is None:
            return min(servers, key=lambda server: server.load), "load"
        limit = _OVERLOAD * sum(server.load for server in servers) / len(servers) + _SPARE
        ranked = sorted(
            servers, key=lambda server: (image not in server.seen, digest(screen, str(server.url)))
        )
        chosen = next(server for server in ranked if server.load < limit * (1 + (image in server.seen)))
        return chosen, "screen" if chosen is ranked[0] else "load"


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


async def _resolve(url: URL) -> list[str]:
    try:
        async with asyncio.timeout(_DNS_SECONDS):
            found = await lookup(url.raw_host or "")
    except OSError:
        return []
    # IPv4 wins, so that a server with an IPv6 address as well does not count twice.
    return sorted({host for host in found if ":" not in host} or set(found))


async def lookup(name: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]
