"""Runs the chart's pods on this machine, as far as a kubelet's work matters to them.

A container is a bubblewrap sandbox with a read-only root, the pod's user and volumes, and only the pod's
environment. It can resolve the Services' names and no other. The one thing that is rewritten is 0.0.0.0,
which becomes the pod's own loopback address.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HUB_CACHE

from loadtest.deploy.chart import PROJECT
from loadtest.harness.programs import from_conda
from loadtest.harness.servers import answers
from loadtest.harness.tiny_llava import tiny_llava_next
from model_store.store import Store
from screens.language.encoder import Encoder
from vga_common.types import Json

_RESOLVER = {"hosts": "", "host.conf": "multi on\n", "nsswitch.conf": "hosts: files\npasswd: files\n"}


@dataclass(frozen=True)
class Image:
    env: Mapping[str, str]
    entrypoint: Sequence[str] = ()
    root: Path = Path("/")
    needs: Sequence[Path] = ()
    """Folders of this machine that a volume must not hide."""


def checkout_image() -> Image:
    """This checkout and its environment, standing in for the gateway's image."""
    Encoder().encode(["menu"], 8)  # Downloads what the image has baked in.
    path = f"{Path(sys.executable).parent}:{os.defpath}"
    needs = (PROJECT, Path(sys.prefix), Path(HF_HUB_CACHE))
    return Image({"PATH": path, "HOME": "/tmp", "HF_HUB_CACHE": HF_HUB_CACHE}, ["vga"], needs=needs)


def tiny_version(folder: Path) -> str:
    """Puts a tiny random LLaVA-NeXT in `folder/store`."""
    return Store(str(folder / "store")).add(tiny_llava_next(folder / "tiny"), "tiny").reference


def wait_until(ready: Callable[[], object], what: str, seconds: float = 900, pause: float = 0.5) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:g} seconds for {what}.")
        time.sleep(pause)


@dataclass
class Node:
    folder: Path
    stack: ExitStack
    """Closing it ends every container."""
    images: Mapping[str, Image]
    secrets: Mapping[str, Mapping[str, str]]
    claims: Mapping[str, Path] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (self.folder / "etc").mkdir(parents=True)
        for name, text in _RESOLVER.items():
            (self.folder / "etc" / name).write_text(text)

    def publish(self, services: Mapping[str, Sequence["Pod"]]) -> None:
        lines = [f"{pod.address} {name}.vga.svc\n" for name, pods in services.items() for pod in pods]
        with (self.folder / "etc" / "hosts").open("r+") as hosts:  # Pods have it mounted, so overwrite it.
            hosts.write("".join(["127.0.0.1 localhost\n", *lines]).ljust(4096, "\n"))

    def start(self, owner: Json) -> "Pod":
        """A Pod, or one of a Deployment's. Returns once its init containers have finished."""
        return Pod(self, owner["spec"] if owner["kind"] == "Pod" else owner["spec"]["template"]["spec"])


class Pod:
    def __init__(self, node: Node, spec: Json) -> None:
        self._node, self._spec = node, spec
        self.address = f"127.{random.randrange(1, 255)}.{random.randrange(256)}.{random.randrange(1, 255)}"
        self.folder = node.folder / self.address
        self.folder.mkdir()
        (self._container,) = spec["containers"]
        for container in spec.get("initContainers", ()):
            self._process = self._spawn(container)
            self.wait()
        self._process = self._spawn(self._container)

    @property
    def url(self) -> str:
        return f"http://{self.address}:{self._container['ports'][0]['containerPort']}"

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def passes(self, kind: str) -> bool:
        """One try of `startupProbe`, `readinessProbe` or `livenessProbe`."""
        if self._process.poll() is not None:
            raise RuntimeError(f"{self._container['name']} has exited:\n{self.log[-6000:]}")
        probe = self._container[kind]
        if "exec" in probe:
            return self._spawn(self._container, probe["exec"]["command"]).wait() == 0
        return answers(self.url + probe["httpGet"]["path"])

    def wait_until_ready(self) -> None:
        try:
            for kind in ("livenessProbe", "startupProbe", "readinessProbe"):
                wait_until(partial(self.passes, kind), f"{self._container['name']}'s {kind}", pause=2)
        except TimeoutError as error:
            error.add_note(self.log[-6000:])
            raise

    def pre_stop(self) -> None:
        self._spawn(self._container, self._container["lifecycle"]["preStop"]["exec"]["command"]).wait()

    def terminate(self) -> None:
        """Sends SIGTERM, after which the pod must exit cleanly within its grace period."""
        (first,) = psutil.Process(self._process.pid).children()
        first.send_signal(signal.SIGTERM)
        self.wait(self._spec["terminationGracePeriodSeconds"])

    def wait(self, seconds: float = 600) -> None:
        if code := self._process.wait(seconds):
            raise RuntimeError(f"A container exited with {code}:\n{self.log[-6000:]}")

    def _spawn(self, container: Json, command: Sequence[str] = ()) -> subprocess.Popen[bytes]:
        image = self._node.images[container["image"].partition(":")[0]]
        command = command or [*container.get("command", image.entrypoint), *container.get("args", ())]
        user = self._spec["securityContext"]
        sandbox = [
            str(shutil.which("bwrap") or from_conda("bwrap", "bubblewrap", "0.11.1")),
            *("--die-with-parent", "--unshare-pid", "--as-pid-1", "--unshare-user", "--cap-drop", "ALL"),
            *("--uid", str(user["runAsUser"]), "--gid", str(user["runAsGroup"]), "--chdir", "/"),
            *self._mounts(container, image),
            *(word.replace("0.0.0.0", self.address) for word in command),
        ]
        env = {**image.env, **self._env(container)}
        env = {name: value.replace("0.0.0.0", self.address) for name, value in env.items()}
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                sandbox, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        self._node.stack.callback(process.wait)
        self._node.stack.callback(process.kill)
        return process

    def _env(self, container: Json) -> dict[str, str]:
        secrets, env = self._node.secrets, dict[str, str]()
        for source in container.get("envFrom", ()):
            env |= secrets[source["secretRef"]["name"]]
        for entry in container.get("env", ()):
            secret = entry.get("valueFrom", {}).get("secretKeyRef")
            env[entry["name"]] = secrets[secret["name"]][secret["key"]] if secret else entry["value"]
        return env

    def _mounts(self, container: Json, image: Image) -> list[str]:
        # The root is assembled from its parts, so that it can gain mount points before it is made read-only.
        parts = {path.name: path for path in image.root.iterdir() if path.name not in ("etc", "proc", "dev")}
        for root in (image.root, self._node.folder):
            parts |= {f"etc/{path.name}": path for path in (root / "etc").iterdir()}
        words: list[object] = ["--proc", "/proc", "--dev", "/dev"]
        for name, path in parts.items():
            words += ["--symlink", path.readlink()] if path.is_symlink() else ["--ro-bind", path]
            words.append(f"/{name}")
        volumes = {volume["name"]: volume for volume in self._spec.get("volumes", ())}
        for mount in container.get("volumeMounts", ()):
            claim = volumes[mount["name"]].get("persistentVolumeClaim")
            source = self._node.claims[claim["claimName"]] if claim else self.folder / mount["name"]
            source.mkdir(exist_ok=True)
            words += ["--ro-bind" if mount.get("readOnly") else "--bind", source, mount["mountPath"]]
        for path in image.needs:
            words += ["--ro-bind", path, path]
        return [*map(str, words), "--remount-ro", "/"]
