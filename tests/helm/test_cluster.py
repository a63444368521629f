"""Install, upgrade and rollback on a real API server. `helm` raises on any warning."""

import shutil
from functools import partial

import pytest
import yaml

from loadtest.deploy.chart import CHART, helm
from loadtest.deploy.cluster import cluster
from tests.support.http import eventually

pytestmark = pytest.mark.deploy

DEFAULT, FORMER_DEFAULT = "Qwen/Qwen3-VL-8B-Instruct", "llava-hf/llava-v1.6-mistral-7b-hf"
RESTRICTED = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
# Registered with no schema, so the server takes any fields in them.
FOREIGN_KINDS = [
    ("monitoring.coreos.com", "v1", "ServiceMonitor"),
    ("monitoring.coreos.com", "v1", "PrometheusRule"),
    ("keda.sh", "v1alpha1", "ScaledObject"),
    ("gateway.networking.k8s.io", "v1", "HTTPRoute"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def api(folder):
    with cluster(folder) as client:
        for group, version, kind in FOREIGN_KINDS:
            plural = f"{kind.lower()}s"
            schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
            approval = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
            definition = {
                "metadata": {"name": f"{plural}.{group}", "annotations": approval},
                "spec": {
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": kind, "plural": plural},
                    "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
                },
            }
            path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
            client.post(path, json=definition).raise_for_status()
        runtime = {"metadata": {"name": "nvidia"}, "handler": "nvidia"}
        client.post("/apis/node.k8s.io/v1/runtimeclasses", json=runtime).raise_for_status()
        namespace = {"metadata": {"name": "vga", "labels": RESTRICTED}}
        client.post("/api/v1/namespaces", json=namespace).raise_for_status()
        eventually(lambda: client.get("/api/v1/namespaces/vga/serviceaccounts/default").is_success)
        yield client


def test_the_namespace_really_enforces_the_profile(api):
    pod = {"metadata": {"name": "plain"}, "spec": {"containers": [{"name": "plain", "image": "plain"}]}}
    response = api.post("/api/v1/namespaces/vga/pods", json=pod)
    assert response.status_code == 403
    assert "restricted" in response.json()["message"]


@pytest.fixture
def release(api, folder):
    return partial(helm, "--kubeconfig", folder / "kubeconfig", "--namespace", "vga")


@pytest.fixture
def deployed(api):
    def served():
        deployments = api.get("/apis/apps/v1/namespaces/vga/deployments").json()["items"]
        return models(item["spec"]["template"]["spec"] for item in deployments)

    return served


def models(specs):
    containers = [c for spec in specs for c in spec["containers"] + spec.get("initContainers", [])]
    return {e["value"] for c in containers for e in c.get("env", ()) if e["name"] == "VGA_MODEL"}


def test_install_upgrade_and_rollback(api, release, deployed, everything, full):
    def admitted(component):
        selector = {"labelSelector": f"app.kubernetes.io/component={component}"}
        return [
            item["spec"] for item in api.get("/api/v1/namespaces/vga/pods", params=selector).json()["items"]
        ]

    base, first, second = DEFAULT, "vga@0123456789ab", "vga@ba9876543210"
    assert "create secret generic vga-api-keys" in release("install", "vga", CHART)
    eventually(lambda: (len(admitted("gateway")), len(admitted("engine"))) == (2, 1))
    assert deployed() == {base}

    release("upgrade", "vga", CHART, values=everything)
    eventually(
        lambda: first in models(admitted("gateway")) & models(admitted("engine")) and admitted("training")
    )
    release("upgrade", "vga", CHART, values=everything | {"model": {"name": second, "storeClaim": "store"}})
    assert deployed() == {second}

    release("rollback", "vga")
    assert deployed() == {first}
    release("rollback", "vga", "1")
    assert deployed() == {base}
    assert api.get("/apis/keda.sh/v1alpha1/namespaces/vga/scaledobjects").json()["items"] == []

    # `helm test` would wait for a node, so its pod is submitted directly.
    response = api.post("/api/v1/namespaces/vga/pods?fieldValidation=Strict", json=full["Pod/vga-test"])
    assert (response.status_code, response.headers.get("warning")) == (201, None)
    release("uninstall", "vga")
    assert not deployed()


def test_a_release_with_the_former_defaults_upgrades_as_the_changelog_says(release, deployed, tmp_path):
    former = shutil.copytree(CHART, tmp_path / "chart")
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    del values["runtimeClassName"], values["engine"]["downloadSeconds"]
    values["model"]["name"] = FORMER_DEFAULT
    (former / "values.yaml").write_text(yaml.safe_dump(values))
    release("install", "vga-old", former)

    for flags, model in [
        (["--reuse-values"], FORMER_DEFAULT),
        (["--reset-then-reuse-values"], DEFAULT),
        (["--reset-then-reuse-values", f"--set=model.name={FORMER_DEFAULT}"], FORMER_DEFAULT),
    ]:
        release("upgrade", "vga-old", CHART, *flags)
        assert deployed() == {model}
    release("uninstall", "vga-old")
