"""Seven real agent clients each ask for the total on examples/order.png, through the gateway and real vLLM.

    python -m loadtest.clients

It installs them under ~/.cache/vga (npm is needed), starts its own servers on loopback, turns the clients'
telemetry off, and exits with 1 unless each gets the right answer.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from app.embedded import EMBEDDED_MODEL
from loadtest.harness.programs import environment
from loadtest.harness.stack import gateway_at
from model_store.backends.base import user_folder

HERE = Path(__file__).parent
IMAGE = HERE.parents[1] / "examples" / "order.png"
QUESTION, ANSWER = "What is the total? Be brief.", "24.50"
PYPI = {
    "agent-clients": ("openai==2.54.0", "langchain-openai==1.8.11", "mobilerun==0.7.4"),
    "agents-sdk": ("openai-agents==0.30.0",),  # It needs a newer `openai`.
}
NPM = ("@midscene/core@1.13.1", "@ui-tars/sdk@1.2.3", "ai@6.0.357")  # `ai` 7 needs Node 22.
NPM_PROVIDER = "@ai-sdk/openai@3.0.141"
FROM_PYPI = {pin.partition("==")[0]: place for place, pins in PYPI.items() for pin in pins}
FROM_NPM = {pin.rpartition("@")[0]: pin for pin in NPM}
NO_TELEMETRY = {
    "MOBILERUN_TELEMETRY_ENABLED": "false",
    "LANGSMITH_TRACING": "false",
    "MIDSCENE_LANGSMITH_DEBUG": "false",
    "MIDSCENE_LANGFUSE_DEBUG": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "DO_NOT_TRACK": "1",
}


def _install(name: str, folder: Path) -> list[str | Path]:
    """Gives the command that runs this client."""
    if name in FROM_PYPI:
        return [environment(FROM_PYPI[name], *PYPI[FROM_PYPI[name]]) / "python", HERE / "from_pypi.py"]
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--silent"]
    packages = [FROM_NPM[name], *([NPM_PROVIDER] if name == "ai" else [])]
    subprocess.run(["npm", "install", "--prefix", folder, *flags, *packages], check=True)
    return ["node", shutil.copy(HERE / "from_npm.mjs", folder)]  # Node looks for packages beside the script.


def main() -> None:
    known = [*FROM_PYPI, *FROM_NPM]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", help="a gateway of your own that is already running")
    parser.add_argument("--only", nargs="+", choices=known, default=known, help="the clients to run")
    args = parser.parse_args()
    (folder := user_folder() / "node-clients").mkdir(parents=True, exist_ok=True)
    commands = {name: _install(name, folder) for name in args.only}

    failed = False
    with gateway_at(args.url, EMBEDDED_MODEL) as url:
        for name, command in commands.items():
            result = subprocess.run(
                [*command, name, f"{url}/v1", IMAGE, QUESTION],
                cwd=folder,
                env=os.environ | NO_TELEMETRY,
                capture_output=True,
                text=True,
                timeout=900,
                check=False,
            )
            said = result.stdout.strip().rpartition("\n")[2]
            passed = result.returncode == 0 and ANSWER in said
            print(
                f"{name}: {'ok' if passed else 'FAILED'} {said}",
                "" if passed else result.stderr[-2000:],
                flush=True,
            )
            failed |= not passed
    sys.exit(failed)


if __name__ == "__main__":
    main()
