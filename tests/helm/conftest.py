import pytest

from loadtest.deploy.chart import render


@pytest.fixture(scope="session")
def everything():
    """Values that turn every option on."""
    return {
        "image": {"registry": "registry.example/team", "pullSecrets": ["pull"]},
        "model": {"name": "vga@0123456789ab", "store": "s3://models/vga", "secret": "bucket"},
        "runtimeClassName": "nvidia",
        "gateway": {"autoscaling": {"enabled": True}, "env": {"VGA_CACHE_MB": 1_000_000}},
        "engine": {"autoscaling": {"enabled": True}, "env": {"VLLM_LOGGING_LEVEL": "WARNING"}},
        "monitoring": {
            "serviceMonitor": True,
            "alerts": True,
            "dashboard": True,
            "labels": {"release": "prom"},
        },
        "ingress": {"enabled": True, "className": "edge", "host": "vga.example", "tlsSecret": "tls"},
        "httpRoute": {
            "enabled": True,
            "parentRefs": [{"name": "edge"}],
            "hostnames": ["vga.example"],
            "canary": {"service": "vga-canary", "percent": 5},
        },
        "training": {"enabled": True, "claim": "data", "config": "vga.yaml", "extraArgs": ["--workers=4"]},
    }


@pytest.fixture(scope="session")
def full(everything):
    return render(everything)
