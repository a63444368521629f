import re

import pytest
import yaml

from app.settings import Settings
from loadtest.deploy.chart import CHART, helm, render

pytestmark = pytest.mark.deploy


def pod(objects, name):
    return objects[f"Deployment/vga-{name}"]["spec"]["template"]["spec"]


def job(objects):
    (found,) = [item for item in objects.values() if item["kind"] == "Job"]
    return found


def env(container):
    return {entry["name"]: entry.get("value") for entry in container["env"]}


def test_it_lints(everything):
    for values in (None, everything):
        assert "0 chart(s) failed" in helm("lint", "--strict", CHART, values=values)


def test_with_no_values_it_serves_a_model_that_points_on_a_gpu_behind_a_key():
    objects = render()
    gateway, engine = pod(objects, "gateway"), pod(objects, "engine")
    for container in (gateway["containers"][0], engine["initContainers"][0]):
        assert env(container)["VGA_MODEL"] == "Qwen/Qwen3-VL-8B-Instruct"
    (vllm,) = engine["containers"]
    assert vllm["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert "runtimeClassName" not in engine
    assert "VGA_API_KEY" in env(gateway["containers"][0])
    kinds = {name.partition("/")[0] for name in objects}
    assert kinds == {"Deployment", "Service", "PodDisruptionBudget", "NetworkPolicy", "Pod"}


@pytest.mark.parametrize(
    ("model", "seconds"), [({}, 2400), ({"name": "vga@0123456789ab", "store": "s3://models"}, 600)]
)
def test_vllm_gets_time_for_a_download_of_its_own_and_the_rest_waits_for_it(model, seconds):
    objects = render({"model": model})
    probes = (pod(objects, name)["containers"][0]["startupProbe"] for name in ("engine", "gateway"))
    engine, gateway = (probe["periodSeconds"] * probe["failureThreshold"] for probe in probes)
    assert engine == seconds
    assert gateway == objects["Deployment/vga-engine"]["spec"]["progressDeadlineSeconds"] == seconds + 3600


def test_only_pods_with_a_gpu_get_the_runtime_class(full):
    assert pod(full, "engine")["runtimeClassName"] == "nvidia"
    assert job(full)["spec"]["template"]["spec"]["runtimeClassName"] == "nvidia"
    assert "runtimeClassName" not in pod(full, "gateway") | full["Pod/vga-test"]["spec"]


def test_a_released_charts_job_runs_on_until_its_pod_changes():
    values = {"training": {"enabled": True, "claim": "data", "config": "a.yaml"}}
    same, other = (job(render(values | {"runtimeClassName": name})) for name in ("", "nvidia"))
    assert same["metadata"]["name"] == "vga-train-d662150b" != other["metadata"]["name"]


def test_an_older_driver_gets_vllms_compatibility_libraries():
    objects = render({"engine": {"env": {"VLLM_ENABLE_CUDA_COMPATIBILITY": 1}}})
    assert env(pod(objects, "engine")["containers"][0]) == {"VLLM_ENABLE_CUDA_COMPATIBILITY": "1"}


def test_the_gateway_knows_every_variable_that_it_is_given(full):
    given = env(pod(full, "gateway")["containers"][0])
    assert given.keys() <= {f"VGA_{name.upper()}" for name in Settings.model_fields}
    assert given["VGA_CACHE_MB"] == "1000000"


def test_vllm_gets_credentials_only_when_it_fetches_the_model_itself(full):
    assert "envFrom" not in pod(full, "engine")["containers"][0]
    assert "envFrom" in pod(render({"model": {"secret": "token"}}), "engine")["containers"][0]


def test_only_gateways_and_prometheus_reach_an_engine(full):
    gateways = {"podSelector": full["Deployment/vga-gateway"]["spec"]["selector"]}
    (rule,) = render()["NetworkPolicy/vga-engine"]["spec"]["ingress"]
    assert rule["from"] == [gateways]
    policy = full["NetworkPolicy/vga-engine"]["spec"]
    assert policy["podSelector"] == full["Deployment/vga-engine"]["spec"]["selector"]
    assert [peer.keys() for peer in policy["ingress"][0]["from"][1:]] == [
        {"namespaceSelector", "podSelector"}
    ]


def test_proxies_and_grace_periods_follow_the_gateways_limits(everything):
    objects = render(everything | {"timeoutSeconds": 900, "maxBodyMb": 100})
    nginx = {name.split("/")[1]: v for name, v in objects["Ingress/vga"]["metadata"]["annotations"].items()}
    assert (nginx["proxy-body-size"], nginx["proxy-read-timeout"]) == ("100m", "910")
    (rule,) = objects["HTTPRoute/vga"]["spec"]["rules"]
    assert rule["timeouts"] == {"request": "910s"}
    assert [backend["weight"] for backend in rule["backendRefs"]] == [95, 5]
    assert "--shutdown-timeout=900" in pod(objects, "engine")["initContainers"][0]["args"]
    assert all(pod(objects, name)["terminationGracePeriodSeconds"] > 910 for name in ("gateway", "engine"))


def test_an_upgrade_leaves_an_autoscalers_count_alone(full):
    for scaler in ("HorizontalPodAutoscaler/vga-gateway", "ScaledObject/vga"):
        assert "replicas" not in full[f"Deployment/{full[scaler]['spec']['scaleTargetRef']['name']}"]["spec"]


def test_training_keeps_its_result_and_uses_every_gpu():
    def container(**options):
        objects = render({"training": {"enabled": True, "claim": "data", "config": "a.yaml", **options}})
        return job(objects)["spec"]["template"]["spec"]["containers"][0]

    one, four = container(), container(resources={"limits": {"nvidia.com/gpu": 4}})
    assert one["args"] == four["args"] == ["train", "a.yaml"]
    assert "command" not in one
    assert "--num_processes=4" in four["command"]
    assert env(one)["VGA_STORE"].startswith(one["workingDir"])


@pytest.mark.parametrize("release", ["vga-canary", "2027.1", "x" * 52])
def test_a_second_release_shares_no_name_with_the_first(everything, full, release):
    objects = render(everything, release)
    assert not objects.keys() & full.keys()
    for name in objects:
        if name.startswith(("Service/", "Job/")):
            assert re.fullmatch(r"[a-z][-a-z0-9]{0,62}", name.partition("/")[2])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"replicas": 3}, "'replicas' not allowed"),
        ({"engine": {"autoscaling": {"enable": True}}}, "'enable' not allowed"),
        ({"engine": {"replicas": "two"}}, "/engine/replicas"),
        ({"model": {"name": "vga"}}, "/model/name"),
        ({"model": {"name": "vga@production", "store": "s3://b"}}, "not an alias"),
        ({"model": {"name": "vga@0123456789ab"}}, "model.store"),
        ({"apiKeys": {"secret": ""}}, "/apiKeys/secret"),
        ({"gateway": {"env": {"VGA_MODEL": "a/b"}}}, "the chart sets"),
        ({"engine": {"autoscaling": {"minReplicas": 9}}}, "above maxReplicas"),
        ({"engine": {"autoscaling": {"enabled": True}}}, "monitoring.serviceMonitor"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"httpRoute": {"enabled": True}}, "parentRefs"),
        ({"httpRoute": {"canary": {"percent": 5}}}, "canary.service"),
        ({"training": {"enabled": True, "config": "a.yaml"}}, "training.claim"),
    ],
)
def test_wrong_values_are_refused_by_name(values, cause):
    with pytest.raises(RuntimeError, match=cause):
        render(values)


def test_the_schema_closes_every_section_of_the_values():
    def visit(schema, values):
        if "properties" in schema:
            assert schema["additionalProperties"] is False
            assert schema["properties"].keys() - {"global"} == values.keys()
            for name, value in values.items():
                visit(schema["properties"][name], value)

    visit(*(yaml.safe_load((CHART / name).read_text()) for name in ("values.schema.json", "values.yaml")))
