"""Dashboard-level JSON: variables, rows and panel positions."""

from collections.abc import Mapping, Sequence

from deploy.grafana.panels import DATASOURCE, Json

GRID_WIDTH = 24
HEIGHTS = {"stat": 3, "table": 9}
REFRESH_ON_TIME_CHANGE = 2
SORT_NATURALLY = 7


def make_label_variable(label: str, series: str, multi_select: bool = False) -> Json:
    return {
        "type": "query",
        "name": label,
        "datasource": DATASOURCE,
        "query": f"label_values({series}, {label})",
        "refresh": REFRESH_ON_TIME_CHANGE,
        "sort": SORT_NATURALLY,
        # ".*" also matches series without the label, as outside Kubernetes.
        **({"multi": True, "includeAll": True, "allValue": ".*"} if multi_select else {}),
        **({"current": {"text": "All", "value": "$__all"}} if multi_select else {}),
    }


def make_choice_variable(name: str, label: str, choices: Sequence[str], default: str) -> Json:
    return {
        "type": "custom",
        "name": name,
        "label": label,
        "query": ",".join(choices),
        "current": {"text": default, "value": default},
    }


def make_job_variables(rank_series: str) -> list[Json]:
    """Returns variables that select one job and one of its ranks that exports `rank_series`."""
    return [
        make_label_variable("namespace", "stepscope_process_up"),
        make_label_variable("training_job", 'stepscope_process_up{namespace="$namespace"}'),
        make_label_variable("rank", rank_series),
    ]


def make_dashboard(
    name: str, description: str, variables: list[Json], sections: Mapping[str, list[list[Json]]]
) -> Json:
    """`sections` maps a heading to lines of panels. The panels of a line have equal widths."""
    panels: list[Json] = []
    top = 0
    for heading, lines in sections.items():
        row: Json = {"type": "row", "title": heading, "collapsed": False, "panels": []}
        for line in [[row], *lines]:
            width = GRID_WIDTH // len(line)
            height = 1 if line == [row] else HEIGHTS.get(line[0]["type"], 8)
            for i, panel in enumerate(line):
                position = {"x": i * width, "y": top, "w": width, "h": height}
                panels.append({"id": len(panels) + 1, **panel, "gridPos": position})
            top += height
    datasource_variable = {"type": "datasource", "name": "datasource", "query": "prometheus"}
    dashboard_link = {"type": "dashboards", "title": "stepscope", "tags": ["stepscope"]}
    required_fields = {"icon": "", "tooltip": "", "asDropdown": False, "targetBlank": False}
    return {
        "uid": f"stepscope-{name.lower()}",
        "title": f"stepscope / {name}",
        "description": description,
        "tags": ["stepscope"],
        "schemaVersion": 39,
        "graphTooltip": 1,
        "time": {"from": "now-1h", "to": "now"},
        "refresh": "1m",
        "links": [{**dashboard_link, **required_fields, "keepTime": True, "includeVars": True}],
        "templating": {"list": [datasource_variable, *variables]},
        "panels": panels,
    }
