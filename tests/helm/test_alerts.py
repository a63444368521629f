import json
import re
import subprocess

import pytest

from app.metrics import Metrics
from loadtest.deploy.chart import dashboard_queries
from loadtest.harness.programs import from_debian

pytestmark = pytest.mark.deploy

HEALTHY = {
    'vga_engines{state="ready"}': "2x60",
    'vga_engines{state="down"}': "0x60",
    'vga_requests_total{code="200"}': "0+100x60",
    'vga_requests_total{code="404"}': "0+50x60",
    'vga_requests_total{code="503"}': "0+1x60",
    'vga_request_seconds_bucket{le="8"}': "0+99x60",
    'vga_request_seconds_bucket{le="15"}': "0+100x60",
    'vga_request_seconds_bucket{le="+Inf"}': "0+100x60",
    "vga_requests_in_flight{}": "8x60",
    "vga_requests_limit{}": "64x60",
    "vllm:num_requests_waiting{}": "1x60",
}
FAULTS = [
    ("VgaUnavailable", HEALTHY | {'vga_engines{state="ready"}': "0x60"}),
    ("VgaUnavailable", {"vllm:num_requests_waiting{}": "0x60"}),
    ("VgaErrors", HEALTHY | {'vga_requests_total{code="503"}': "0+10x60"}),
    ("VgaSlow", HEALTHY | {'vga_request_seconds_bucket{le="8"}': "0+90x60"}),
    ("VgaGatewaysFull", HEALTHY | {"vga_requests_in_flight{}": "60x60"}),
    ("VgaEnginesQueueing", HEALTHY | {"vllm:num_requests_waiting{}": "9x60"}),
    ("VgaEngineUnusable", HEALTHY | {'vga_engines{state="down"}': "1x60"}),
]


def case(alert, series):
    def labelled(name):
        return name.replace("{", f'{{namespace="vga",job="{"vga-engine" if ":" in name else "vga"}",')

    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "45m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    inputs = [{"series": labelled(name), "values": values} for name, values in series.items()]
    return {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}


def test_each_alert_fires_on_its_fault_and_on_nothing_else(full, tmp_path):
    rules = full["PrometheusRule/vga"]["spec"]
    assert {rule["alert"] for rule in rules["groups"][0]["rules"]} == {alert for alert, _ in FAULTS}
    cases = [case(None, HEALTHY), *(case(*fault) for fault in FAULTS)]
    (tmp_path / "rules").write_text(json.dumps(rules))
    (tmp_path / "tests").write_text(json.dumps({"rule_files": ["rules"], "tests": cases}))
    for arguments in (["check", "rules", "--lint-fatal", "rules"], ["test", "rules", "tests"]):
        subprocess.run([from_debian("promtool", "prometheus"), *arguments], cwd=tmp_path, check=True)


def test_the_gateway_exports_every_metric_that_is_read(full):
    text = json.dumps([full["PrometheusRule/vga"], dashboard_queries(full)])
    exported = {sample.name for metric in Metrics().registry.collect() for sample in metric.samples}
    assert set() < set(re.findall(r"vga_\w+", text)) <= exported
