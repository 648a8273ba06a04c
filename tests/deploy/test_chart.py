"""The chart's values, and the objects that it installs in addition to the policy."""

import json

import pytest

from deploy.generate import generate_files
from tests.deploy.chart_files import (
    CHART,
    CommandError,
    load_dashboards,
    load_rules,
    render_chart,
    run_command,
)

NAMESPACED = "namespaces/default"


def render_alerts(**overrides):
    (rule,) = render_chart(prometheusRule=overrides)["PrometheusRule"]
    return {alert["alert"]: alert for alert in rule["spec"]["groups"][-1]["rules"]}


def test_generated_files_are_current():
    stale = [path for path, text in generate_files().items() if path.read_text() != text]
    assert not stale, "run: python3 -m deploy.generate"


def test_the_monitor_and_the_rules_are_installed(cluster):
    for plural in ("podmonitors", "prometheusrules"):
        response = cluster.send_request(
            "GET", f"/apis/monitoring.coreos.com/v1/{NAMESPACED}/{plural}/stepscope"
        )
        assert response["metadata"]["labels"]["release"] == "kube-prometheus-stack"
    installed = [rule for group in response["spec"]["groups"] for rule in group["rules"]]
    assert installed == [*load_rules("record").values(), *load_rules("alert").values()]


def test_the_dashboards_are_installed(cluster):
    config_maps = cluster.send_request(
        "GET", f"/api/v1/{NAMESPACED}/configmaps?labelSelector=grafana_dashboard=1"
    )
    actual = {
        name: json.loads(text)
        for config_map in config_maps["items"]
        for name, text in config_map["data"].items()
    }
    assert actual == {
        f"stepscope-{name}.json": dashboard for name, dashboard in load_dashboards().items()
    }


def test_every_component_can_be_disabled():
    disabled = {"enabled": False}
    assert not render_chart(
        injection={"method": "none"},
        podMonitor=disabled,
        prometheusRule=disabled,
        dashboards=disabled,
    )


def test_individual_alerts_can_be_overridden():
    overrides = {
        "StepscopeJobStalled": {"for": "25m", "severity": "warning"},
        "StepscopeInputStarved": {"threshold": 0.4},
        "StepscopePageableCopies": {"enabled": False},
    }
    alerts = render_alerts(alerts=overrides, runbookUrl="https://wiki.example/alerts")
    stalled = alerts["StepscopeJobStalled"]
    assert (stalled["for"], stalled["labels"]["severity"]) == ("25m", "warning")
    assert (
        stalled["annotations"]["runbook_url"] == "https://wiki.example/alerts#stepscopejobstalled"
    )
    assert alerts["StepscopeInputStarved"]["expr"] == "job:stepscope_input_wait:max_ratio5m > 0.4"
    assert set(load_rules("alert")) - set(alerts) == {"StepscopePageableCopies"}


def test_web_config_secret_is_mounted_in_sidecar():
    (policy,) = render_chart(sidecar={"webConfigSecret": "tls"})["MutatingAdmissionPolicy"]
    patch = policy["spec"]["mutations"][0]["jsonPatch"]["expression"]
    assert "--web.config.file=/etc/stepscope/web.yaml" in patch
    assert '"secret": dyn({"name": dyn("tls")' in patch


@pytest.mark.parametrize(
    ("values", "expected_error"),
    [
        ({"image": {"repository": ""}}, "set image.repository"),
        ({"image": {"repository": 'a"}] + ['}}, "image/repository"),
        ({"sidecars": {}}, "sidecars"),
        ({"sidecar": {"port": 80}}, "sidecar/port"),
        ({"sidecar": {"memory": "128m"}}, "sidecar/memory"),
        ({"sidecar": {"user": 0}}, "sidecar/user"),
        ({"injection": {"method": "webhook"}}, "injection/method"),
        ({"injection": {"jobLabels": ["a']"]}}, "injection/jobLabels"),
        ({"podMonitor": {"interval": "5m"}}, "podMonitor/interval"),
        ({"podMonitor": {"podLabels": {"rank": "index"}}}, "rank"),
        ({"prometheusRule": {"alerts": {"Stalled": {"for": "1m"}}}}, '"Stalled" is not one of'),
        ({"prometheusRule": {"alerts": {"StepscopeRankGone": {"threshold": 1}}}}, "no threshold"),
    ],
)
def test_invalid_values_are_rejected(values, expected_error):
    with pytest.raises(CommandError, match=expected_error):
        render_chart(**values)


def test_missing_policy_api_error_suggests_alternatives():
    with pytest.raises(CommandError, match=r"set injection\.method to kyverno or none"):
        run_command("helm", "template", CHART, "--set=image.repository=stepscope")
