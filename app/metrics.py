"""Prometheus metrics. No label holds anything that a caller wrote, or an engine's address."""

from itertools import product
from typing import TypeVar

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

ROUTES = ("/v1/ask", "/v1/screen", "/v1/chat/completions", "/v1/responses")

_SECONDS = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)
_CODES = ("200", "400", "401", "403", "404", "413", "499", "500", "502", "503", "504")

M = TypeVar("M", Counter, Gauge, Histogram)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        add = self._add
        self.requests = add(Counter, "requests", "Requests answered", route=ROUTES, code=_CODES)
        self.seconds = add(Histogram, "request_seconds", "Time per request", route=ROUTES)
        self.first_token = add(
            Histogram, "first_token_seconds", "From the start of a request to its first token"
        )
        self.stages = add(
            Histogram,
            "stage_seconds",
            "Time per stage",
            stage=("queue", "parse", "decode", "prompt", "read", "first_token", "generate", "ground"),
        )
        self.in_flight = add(Gauge, "requests_in_flight", "Requests in progress or waiting")
        self.max_in_flight = add(Gauge, "requests_limit", "The most that may be in progress or waiting")
        self.body_bytes = add(Gauge, "request_bytes_in_flight", "The bodies of those requests")
        self.queued = add(Gauge, "work_queued", "CPU stages waiting for a core")
        self.tokens = add(Counter, "tokens", "Tokens", kind=("prompt", "cached", "completion"))
        self.answers = add(
            Counter,
            "answers",
            "Replies of /v1/ask",
            task=("answer", "locate", "check"),
            status=("grounded", "not_on_screen", "unverified"),
        )
        self.lookups = add(
            Counter,
            "cache_lookups",
            "Decoded screens, screen ids, and images that an engine already holds",
            cache=("screen", "screen_id", "engine_image"),
            result=("hit", "miss"),
        )
        self.cache_bytes = add(Gauge, "cache_bytes", "Memory held by screens already sent")
        self.engines = add(Gauge, "engines", "vLLM servers known", state=("ready", "down"))
        self.routed = add(Counter, "routed", "How an engine was chosen", by=("screen", "load"))
        self.retries = add(
            Counter, "engine_retries", "Requests sent again", reason=("unreachable", "error", "lost_image")
        )

    def looked_up(self, cache: str, hit: bool) -> None:
        self.lookups.labels(cache, "hit" if hit else "miss").inc()

    def _add(self, kind: type[M], name: str, about: str, /, **labels: tuple[str, ...]) -> M:
        """Every series starts at zero, since `rate` misses the first event of one that appears later."""
        options = {"buckets": _SECONDS} if kind is Histogram else {}
        metric = kind(f"vga_{name}", about, list(labels), registry=self.registry, **options)  # type: ignore[arg-type]
        for values in product(*labels.values()) if labels else ():
            metric.labels(*values)
        return metric
