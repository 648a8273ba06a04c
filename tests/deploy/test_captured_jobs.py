"""Every rule and dashboard query, in a real Prometheus that scrapes captures of real GPU jobs."""

import math
import time
from dataclasses import replace
from functools import partial

import pytest

from tests.deploy.captured_jobs import (
    HISTOGRAM_FORMS,
    MAIN_JOB,
    SCRAPE_SECONDS,
    make_variables,
    replay_captures,
)
from tests.deploy.chart_files import load_dashboards, load_rules
from tests.deploy.panel_queries import DashboardView, get_panels
from tests.support.programs import wait_until

# These have series only for a job that has paused, or that has a pipeline.
OPTIONAL_RULES = {
    "job:stepscope_paused_seconds:min",
    "job:stepscope_pipelined",
    "job:stepscope_sends:sum",
    "rank:stepscope_collectives_behind:max",
    "rank_group:stepscope_collectives_behind:sum",
}
PANELS = {
    f"{name}/{panel['type']}/{panel['title']}": panel
    for name, dashboard in load_dashboards().items()
    for panel in get_panels(dashboard)
}


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    with replay_captures(tmp_path_factory.mktemp("replay")) as servers:
        # Ranks are compared only once more than a minute of their time has been observed.
        comparison_query = (
            f'rank:stepscope_peers_extra_wait:ratio2m{{training_job="{MAIN_JOB}"}} offset 5s'
        )
        for server in servers.values():
            wait_until(partial(server.query, comparison_query), timeout=180)
        variables = make_variables(earlier="20s")
        yield {
            form: DashboardView(server, time.time(), 120, SCRAPE_SECONDS, variables)
            for form, server in servers.items()
        }


def has_finite_values(result):
    points = [
        point for series in result for point in series.get("values", [series.get("value")]) if point
    ]
    return any(series.get("histograms") for series in result) or any(
        math.isfinite(float(value)) for _, value in points
    )


def test_each_prometheus_stores_one_histogram_form(views):
    for form, view in views.items():
        assert bool(view.prometheus.query("stepscope_step_duration_seconds_bucket")) == (
            form == "classic"
        )


@pytest.mark.parametrize("form", HISTOGRAM_FORMS)
def test_every_rule_runs_and_records(views, form):
    prometheus = views[form].prometheus
    loaded = [rule for group in prometheus.call_api("rules")["groups"] for rule in group["rules"]]
    assert {rule["name"]: rule["health"] for rule in loaded} == dict.fromkeys(
        [*load_rules("record"), *load_rules("alert")], "ok"
    )
    assert (
        set(load_rules("record")) - set(prometheus.call_api("label/__name__/values"))
        <= OPTIONAL_RULES
    )


@pytest.mark.parametrize("form", HISTOGRAM_FORMS)
def test_alerts_report_rank_with_slow_loader(views, form):
    pending = {
        (series.labels["alertname"], series.labels["training_job"], series.labels.get("rank"))
        for series in views[form].prometheus.query('ALERTS{training_job!=""}')
    }
    assert pending == {
        ("StepscopeStraggler", MAIN_JOB, "1"),
        ("StepscopeInputStarved", MAIN_JOB, None),
    }


@pytest.mark.parametrize("form", HISTOGRAM_FORMS)
@pytest.mark.parametrize("name", PANELS)
def test_no_panel_is_empty(views, name, form):
    has_data = [
        has_finite_values(views[form].run_query(target)) for target in PANELS[name]["targets"]
    ]
    if PANELS[name]["type"] == "heatmap":
        assert has_data == [form == "native", form == "classic"]
    else:
        assert all(has_data)


@pytest.mark.parametrize("form", HISTOGRAM_FORMS)
def test_fractions_are_unchanged_when_range_exceeds_job_duration(views, form):
    def get_top_fraction(seconds):
        (target,) = PANELS["ops/bargauge/Top ops"]["targets"]
        return float(replace(views[form], seconds=seconds).run_query(target)[0]["value"][1])

    assert get_top_fraction(6 * 3600) == pytest.approx(get_top_fraction(600), rel=0.1)


@pytest.mark.parametrize("form", HISTOGRAM_FORMS)
@pytest.mark.parametrize("name", load_dashboards())
def test_every_variable_lists_expected_value(views, name, form):
    view = views[form]
    for variable in load_dashboards()[name]["templating"]["list"]:
        if variable["type"] == "query":
            expected = "speech" if variable["name"] == "team" else view.variables[variable["name"]]
            assert expected in view.get_variable_values(variable)
