"""The chart's pods under load: python -m loadtest.deploy.service

Two real vLLM engines pull a tiny random LLaVA-NeXT from a store. The gateway passes `helm test`'s pod. Then,
while Prometheus scrapes and locust runs, one engine is stopped as Kubernetes would stop it. Exits with 1 if a
request fails or a query of the dashboard, the alerts or the autoscaler has no data.
"""

import json
import math
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from loadtest.deploy.chart import PROJECT, dashboard_queries, render
from loadtest.deploy.node import Image, Node, Pod, checkout_image, tiny_version, wait_until
from loadtest.harness.programs import from_debian
from loadtest.harness.servers import CPU_SERVE, VLLM_ENV, cpu_build, free_port, process
from vga_common.types import Json

# What a CPU needs instead of the A100's flags. The rest of them stay.
_CPU_FLAGS = [
    *("--dtype=float32", "--enforce-eager", "--block-size=32", "--max-num-seqs=16"),
    *(f"--kv-cache-memory-bytes={2**28}", "--gpu-memory-utilization=0.05"),
]
_USERS = 3


def prove() -> bool:
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        folder, key = Path(temporary), secrets.token_hex(16)
        objects = render(
            {
                "model": {"name": tiny_version(folder), "storeClaim": "store"},
                "gateway": {"env": {"OMP_NUM_THREADS": 1}},
                "engine": {"extraArgs": _CPU_FLAGS, "autoscaling": {"enabled": True}},
                "monitoring": {"serviceMonitor": True, "alerts": True, "dashboard": True},
            }
        )
        images = {"vga-gateway": checkout_image(), "vga-engine": _engine_image(folder / "bin")}
        node = Node(
            folder / "node", stack, images, {"vga-api-keys": {"keys": key}}, {"store": folder / "store"}
        )
        gateway = node.start(objects["Deployment/vga-gateway"])
        kept, stopped = engines = [node.start(objects["Deployment/vga-engine"]) for _ in range(2)]
        for engine in engines:
            engine.wait_until_ready()
        node.publish({"vga": [gateway], "vga-engine": engines})
        gateway.wait_until_ready()
        wait_until(lambda: _metric(gateway, 'vga_engines{state="ready"}') == 2, "both engines")
        (test := node.start(objects["Pod/vga-test"])).wait()
        print(f"helm test's pod passed:\n{test.log}", flush=True)

        prometheus = stack.enter_context(
            _prometheus(folder, objects, {"vga": [gateway], "vga-engine": engines})
        )
        with _locust(gateway.url, key, folder / "load") as locust:
            wait_until(lambda: _metric(stopped, "vllm:request_success_total") > 5, "load on both engines")
            # It stays in DNS until it has exited, as if a cache outlived its preStop hook.
            stopped.pre_stop()
            wait_until(
                lambda: _metric(stopped, "vllm:num_requests_running"), "a request to interrupt", pause=0.1
            )
            signalled = time.monotonic()
            stopped.terminate()
            print(
                f"An engine got SIGTERM in mid-reply, and exited {time.monotonic() - signalled:.0f} s later."
            )
            node.publish({"vga": [gateway], "vga-engine": [kept]})
            served = _metric(kept, "vllm:request_success_total")
            wait_until(lambda: _metric(kept, "vllm:request_success_total") > served + 15, "load on the other")
            empty = _empty_queries(prometheus, objects)

        rows = [row for row in json.loads((folder / "load.json").read_text()) if row["method"] == "POST"]
        requests, failures = (sum(row[name] for row in rows) for name in ("num_requests", "num_failures"))
        retries = _metric(gateway, "vga_engine_retries_total")
        print(f"{failures} of {requests} requests failed; {retries:g} were retried.")
        gateway.terminate()
        return not (failures or locust.returncode or empty)


def _engine_image(folder: Path) -> Image:
    """The CPU build, behind the `vllm` command that the official image has."""
    python = cpu_build()
    folder.mkdir()
    (folder / "vllm").write_text(f'#!/bin/sh\nshift\nexec "{python}" {" ".join(CPU_SERVE)} "$@"\n')
    (folder / "vllm").chmod(0o755)
    env = {"PATH": f"{folder}:{os.defpath}", "HOME": "/tmp", "USER": "vllm", "OMP_NUM_THREADS": "1"}
    return Image(env | VLLM_ENV | {"VLLM_CPU_OMP_THREADS_BIND": "nobind"}, needs=(folder, PROJECT))


def _metric(pod: Pod, prefix: str) -> float:
    lines = httpx.get(f"{pod.url}/metrics", timeout=60, trust_env=False).text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))


@contextmanager
def _locust(url: str, key: str, prefix: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "locust", "-f", str(PROJECT / "loadtest" / "locustfile.py"), "-H", url]
    command += ["--headless", "--only-summary", f"--users={_USERS}", "--run-time=600", "--stop-timeout=120"]
    # Times on a CPU say nothing about a GPU, so only failures count.
    command += ["--max-error-rate=0", "--max-p95=600", f"--json-file={prefix}"]
    with subprocess.Popen(command, env=os.environ | {"VGA_API_KEY": key}) as locust:
        try:
            yield locust
        finally:
            locust.terminate()


@contextmanager
def _prometheus(folder: Path, objects: dict[str, Json], services: dict[str, list[Pod]]) -> Iterator[str]:
    """Runs Prometheus, with the labels that its Operator gives a ServiceMonitor's targets."""
    (rules := folder / "rules.json").write_text(json.dumps(objects["PrometheusRule/vga"]["spec"]))
    jobs = [
        {
            "job_name": name,
            "static_configs": [
                {"targets": [pod.url.removeprefix("http://") for pod in pods], "labels": {"namespace": "vga"}}
            ],
        }
        for name, pods in services.items()
    ]
    timing = {"scrape_interval": "5s", "evaluation_interval": "5s"}
    config = folder / "prometheus.json"
    config.write_text(json.dumps({"global": timing, "rule_files": [str(rules)], "scrape_configs": jobs}))
    subprocess.run([from_debian("promtool", "prometheus"), "check", "config", config], check=True)
    address = f"127.0.0.1:{free_port()}"
    command = [str(from_debian("prometheus", "prometheus")), f"--config.file={config}"]
    command += [f"--storage.tsdb.path={folder}/tsdb", f"--web.listen-address={address}"]
    with process(command, f"http://{address}/-/ready"):
        yield f"http://{address}"


def _empty_queries(prometheus: str, objects: dict[str, Json]) -> list[str]:
    queries = dashboard_queries(objects)
    queries["KEDA"] = objects["ScaledObject/vga"]["spec"]["triggers"][0]["metadata"]["query"]
    # An alert that is not firing returns nothing, so the series that it reads are queried instead.
    for rule in objects["PrometheusRule/vga"]["spec"]["groups"][0]["rules"]:
        queries |= {
            f"{rule['alert']}: {s.split('{')[0]}": s for s in re.findall(r"[\w:]+{.*?}", rule["expr"])
        }
    empty = []
    for name, query in queries.items():
        reply = httpx.get(f"{prometheus}/api/v1/query", params={"query": query}, timeout=60, trust_env=False)
        values = [float(series["value"][1]) for series in reply.raise_for_status().json()["data"]["result"]]
        if not (finite := list(filter(math.isfinite, values))):
            empty.append(name)
        print(f"{name:60}", " ".join(f"{value:.3g}" for value in finite[:7]) or "NO DATA")
    print(f"{len(queries) - len(empty)} of {len(queries)} queries return data.", flush=True)
    return empty


if __name__ == "__main__":
    sys.exit(not prove())
