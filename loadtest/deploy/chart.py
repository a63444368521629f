"""Helm, and the chart as it renders."""

import json
import subprocess
from pathlib import Path

import yaml

from loadtest.harness.programs import from_conda
from vga_common.types import Json

PROJECT = Path(__file__).parents[2]
CHART = PROJECT / "helm"


def helm(*arguments: str | Path, values: Json | None = None) -> str:
    """Runs helm and returns its output. Any standard error, even a warning, is a failure."""
    command = [from_conda("helm", "kubernetes-helm", "4.2.0"), *arguments, *(["-f", "-"] if values else [])]
    done = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True, check=False)
    if done.returncode or done.stderr:
        raise RuntimeError(done.stderr + done.stdout)
    return done.stdout


def render(values: Json | None = None, release: str = "vga") -> dict[str, Json]:
    """Every object, by `Kind/name`."""
    objects = yaml.safe_load_all(helm("template", release, CHART, "--namespace", "vga", values=values))
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in objects if item}


def dashboard_queries(objects: dict[str, Json]) -> dict[str, str]:
    (text,) = objects["ConfigMap/vga-dashboard"]["data"].values()
    return {
        f"{panel['title']}: {target['legendFormat']}": target["expr"].replace("$__rate_interval", "1m")
        for panel in json.loads(text)["panels"]
        for target in panel["targets"]
    }
