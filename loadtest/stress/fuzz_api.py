"""schemathesis on the gateway's OpenAPI document, in front of real vLLM.

    python -m loadtest.stress.fuzz_api

It starts its own servers on loopback, and exits with 1 on any 5xx, hang, or reply that the document forbids.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import httpx
from pybase64 import b64encode_as_string

from loadtest.harness.programs import environment
from loadtest.harness.stack import gateway_at, screen

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def narrowed(node: Any, image: str | None) -> Any:
    """The document with short replies and, since random text never decodes, with `image` for every image."""
    if isinstance(node, list):
        return [narrowed(item, image) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: narrowed(value, image) for key, value in node.items()}
    fields = node.get("properties", {})
    for name in fields.keys() & {"image", "url"} if image else ():
        fields[name] = {"type": "string", "enum": [image]}
    if image and "screen_id" in fields:
        node["required"] = ["question", "image"]
        del fields["screen_id"]
    # A random model talks until its context is full.
    for limit in {"max_tokens", "max_output_tokens"}.intersection(fields):
        fields[limit] = {"type": "integer", "minimum": 1, "maximum": 4}
        node["required"] = [*node.get("required", ()), limit]
    return node


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", help="a gateway of your own that is already running")
    parser.add_argument("--examples", type=int, default=100, help="for each route")
    args = parser.parse_args()
    program = environment("schemathesis", "schemathesis==4.32.5") / "schemathesis"
    with gateway_at(args.url) as url, tempfile.TemporaryDirectory() as folder:
        document = httpx.get(f"{url}/openapi.json").json()
        image = b64encode_as_string(screen(0, (160, 160))[0])
        failed = False
        for given, phases in ((None, "coverage,fuzzing"), (image, "fuzzing")):
            (path := Path(folder) / "openapi.json").write_text(json.dumps(narrowed(document, given)))
            options = {"url": url, "checks": CHECKS, "phases": phases, "max-examples": args.examples}
            options |= {"seed": 0, "request-timeout": 120, "suppress-health-check": "all"}
            flags = [f"--{name}={value}" for name, value in options.items()]
            failed |= subprocess.run([program, "run", path, *flags], cwd=folder, check=False).returncode != 0
        lines = httpx.get(f"{url}/metrics").text.splitlines()
        counts = [line for line in lines if line.startswith("vga_requests_total") and line[-4:] != " 0.0"]
        print(*counts, sep="\n")
    sys.exit(failed)


if __name__ == "__main__":
    main()
