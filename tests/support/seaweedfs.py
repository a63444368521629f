"""A real S3 server on loopback. `python -m tests.support.seaweedfs COMMAND...` runs a command beside one."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from loadtest.harness.programs import from_conda

VERSION = "4.18"
BUCKET = "models"


def _port_flags() -> dict[str, int]:
    with ExitStack() as stack:
        return {
            f"-{part}.{kind}": stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for part in ("master", "volume", "filer", "s3")
            for kind in ("port", "port.grpc")
        }


@contextmanager
def seaweedfs():
    """Yields the AWS_* variables for it. With explicit keys, no client goes looking for other credentials."""
    weed, ports = from_conda("weed", "seaweedfs", VERSION), _port_flags()
    key, secret, endpoint = "tests", secrets.token_hex(16), f"http://127.0.0.1:{ports['-s3.port']}"
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        credentials = [{"accessKey": key, "secretKey": secret}]
        identity = {"name": key, "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [
            *(
                weed,
                "server",
                f"-dir={folder}",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
            ),
            *("-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64"),
            *("-s3", f"-s3.config={folder}/s3.json", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"),
            *(f"-s3.localSocket={folder}/s3.sock", f"-filer.localSocket={folder}/filer.sock"),
            *(f"{flag}={port}" for flag, port in ports.items()),
        ]
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
            try:
                bucket = S3Store(
                    BUCKET,
                    endpoint=endpoint,
                    access_key_id=key,
                    secret_access_key=secret,
                    client_options={"allow_http": True},
                    retry_config={"max_retries": 0},
                )
                _wait_until_writable(bucket, server, Path(log.name))
                yield {
                    "AWS_ENDPOINT_URL": endpoint,
                    "AWS_ACCESS_KEY_ID": key,
                    "AWS_SECRET_ACCESS_KEY": secret,
                    "AWS_REGION": "us-east-1",
                }
            finally:
                server.kill()


def _wait_until_writable(bucket, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            # An administrator's first write creates the bucket. It is too large to be kept without a volume.
            return bucket.put("ready", bytes(2**20))
        except (BaseError, OSError):
            time.sleep(0.3)
    raise RuntimeError(f"seaweedfs did not start:\n{log.read_text()[-3000:]}")


if __name__ == "__main__":
    with seaweedfs() as variables:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | variables, check=False).returncode)
