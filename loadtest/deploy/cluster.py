"""A real Kubernetes control plane on loopback. It admits and creates pods, but has no node to run them."""

import json
import secrets
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from loadtest.harness.programs import from_conda
from loadtest.harness.servers import free_port, process

_VERSION = "1.34.3"
_CONTROLLERS = "deployment,replicaset,job,serviceaccount,garbagecollector"


@contextmanager
def cluster(folder: Path) -> Iterator[httpx.Client]:
    """Yields an administrator's client, and writes `folder/kubeconfig`."""
    token, port = secrets.token_hex(16), free_port()
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    url, certificate, key = f"https://127.0.0.1:{port}", folder / "tls.crt", folder / "tls.key"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run(
        [*request, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters")
    (kubeconfig := folder / "kubeconfig").touch(0o600)
    config = {
        "clusters": [
            {"name": "local", "cluster": {"server": url, "certificate-authority": str(certificate)}}
        ],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        "current-context": "local",
    }
    kubeconfig.write_text(json.dumps(config))

    etcd = [
        str(from_conda("etcd", "etcd", "3.4.16")),
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    api = [
        str(from_conda("kube-apiserver", "kubernetes-server", _VERSION)),
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        f"--token-auth-file={folder}/tokens",
        "--authorization-mode=RBAC",
        f"--service-account-issuer={url}",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=10.96.0.0/24",
    ]
    controllers = [
        str(from_conda("kube-controller-manager", "kubernetes-server", _VERSION)),
        f"--kubeconfig={kubeconfig}",
        f"--controllers={_CONTROLLERS}",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    with ExitStack() as stack:
        client = stack.enter_context(
            httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {token}"},
                verify=ssl.create_default_context(cafile=certificate),
                trust_env=False,
                timeout=60,
            )
        )
        stack.enter_context(process(etcd, f"{store}/health"))
        stack.enter_context(process(api, "/readyz", client=client))
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        stack.enter_context(process(controllers, account, client=client))
        yield client
