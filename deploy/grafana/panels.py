"""Grafana's JSON for the panel types that the dashboards use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

Json = dict[str, Any]

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}

LONG_LABELS = {"op", "range"}

GREEN, ORANGE, PURPLE, RED = "#56A64B", "#FF9830", "#B877D9", "#F2495C"
BLUE, YELLOW, GREY = "#5794F2", "#FADE2A", "#8E8E8E"

# In every panel, orange is communication and red is an idle GPU.
COLORS_BY_LEGEND = {
    "{{state}}": {
        "compute": GREEN,
        "exposed_communication": ORANGE,
        "exposed_memcpy": PURPLE,
        "idle": RED,
        "unobserved": GREY,
    },
    "{{phase}}": {"data": RED, "forward": BLUE, "backward": GREEN, "optimizer": YELLOW},
    "{{category}}": {
        "matmul": GREEN,
        "convolution": "#C8F2C2",
        "attention": BLUE,
        "normalization": "#6ED0E0",
        "elementwise": PURPLE,
        "reduction": "#F9D9F9",
        "optimizer": YELLOW,
        "collective": ORANGE,
        "other": GREY,
    },
}

# Without `decimals`, Grafana prints percentages such as 0.00317%.
DECIMALS = {"percentunit": 1, "short": 1}


@dataclass(frozen=True)
class Column:
    title: str
    unit: str
    query: str
    alarm_threshold: float | None = None  # cells at or above this value are red


def _make_targets(
    queries: Mapping[str, str], instant: bool, result_format: str = "time_series"
) -> list[Json]:
    return [
        {
            "refId": ascii_uppercase[i],
            "datasource": DATASOURCE,
            "expr": query,
            "legendFormat": legend,
            "format": result_format,
            "instant": instant,
            "range": not instant,
        }
        for i, (legend, query) in enumerate(queries.items())
    ]


def _make_panel(
    panel_type: str,
    title: str,
    description: str,
    unit: str,
    targets: list[Json],
    **extra_fields: Any,
) -> Json:
    return {
        "type": panel_type,
        "title": title,
        "description": description,
        "datasource": DATASOURCE,
        "targets": targets,
        "fieldConfig": {"defaults": {"unit": unit}, "overrides": []},
        **extra_fields,
    }


def _make_override(field: str, **properties: object) -> Json:
    return {
        "matcher": {"id": "byName", "options": field},
        "properties": [{"id": name, "value": value} for name, value in properties.items()],
    }


def _make_fixed_color(hex_color: str) -> Json:
    return {"mode": "fixed", "fixedColor": hex_color}


def _make_number_format(unit: str) -> Json:
    return {"unit": unit, **({"decimals": DECIMALS[unit]} if unit in DECIMALS else {})}


def _make_cell_format(column: Column) -> Json:
    if column.alarm_threshold is None:
        return _make_number_format(column.unit)
    steps = [{"value": None, "color": "text"}, {"value": column.alarm_threshold, "color": RED}]
    return _make_number_format(column.unit) | {
        "color": {"mode": "thresholds"},
        "thresholds": {"mode": "absolute", "steps": steps},
        "custom.cellOptions": {"type": "color-text"},
    }


def _make_last_value_reducer() -> Json:
    return {"calcs": ["lastNotNull"], "values": False}


def make_stat(title: str, description: str, unit: str, query: str) -> Json:
    options = {
        "reduceOptions": _make_last_value_reducer(),
        "colorMode": "none",
        "graphMode": "none",
    }
    return _make_panel(
        "stat", title, description, unit, _make_targets({title: query}, True), options=options
    )


def make_graph(
    title: str, description: str, unit: str, queries: Mapping[str, str], stacked: bool = False
) -> Json:
    """`queries` maps a legend to its query."""
    options = {
        "legend": {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []},
        "tooltip": {"mode": "multi", "sort": "desc"},
    }
    panel = _make_panel(
        "timeseries", title, description, unit, _make_targets(queries, False), options=options
    )
    panel["fieldConfig"]["defaults"]["custom"] = {
        "axisSoftMin": 0,
        "showPoints": "never",
        "fillOpacity": 70 if stacked else 0,
        "stacking": {"mode": "normal" if stacked else "none"},
    }
    panel["fieldConfig"]["overrides"] = [
        _make_override(name, color=_make_fixed_color(hex_color))
        for legend in queries
        for name, hex_color in COLORS_BY_LEGEND.get(legend, {}).items()
    ]
    return panel


def use_logarithmic_scale(panel: Json) -> Json:
    """Gives `panel` a base-10 axis, for series that differ by orders of magnitude."""
    custom = panel["fieldConfig"]["defaults"]["custom"]
    del custom["axisSoftMin"]
    custom["scaleDistribution"] = {"type": "log", "log": 10}
    return panel


def make_bar_gauge(title: str, description: str, unit: str, label: str, query: str) -> Json:
    targets = _make_targets({f"{{{{{label}}}}}": f"sort_desc({query})"}, True)
    options = {
        "reduceOptions": _make_last_value_reducer(),
        "orientation": "horizontal",
        "displayMode": "basic",
        "text": {"titleSize": 13, "valueSize": 13},
    }
    panel = _make_panel("bargauge", title, description, unit, targets, options=options)
    panel["fieldConfig"]["defaults"] |= {
        **_make_number_format(unit),
        "min": 0,  # otherwise the axis starts at the minimum value
        "color": _make_fixed_color(BLUE),
        # Grafana omits the name of a single bar unless displayName is set.
        "displayName": f"${{__field.labels.{label}}}",
    }
    return panel


def make_heatmap(title: str, description: str, unit: str, native: str, classic: str) -> Json:
    """The `classic` query returns data only if `native` does not, as Prometheus may store both."""
    queries = {"native": native, "{{le}}": f"{classic} unless on () histogram_count({native})"}
    options = {
        "calculate": False,
        "yAxis": {"unit": unit},
        "color": {"mode": "scheme", "scheme": "Blues", "steps": 64},
        "filterValues": {"le": 1e-9},
    }
    targets = _make_targets(queries, False, "heatmap")
    targets[0]["format"] = "time_series"
    return _make_panel(
        "heatmap", title, description, unit, targets, options=options, maxDataPoints=120
    )


def make_table(
    title: str,
    description: str,
    keys: Sequence[str],
    columns: Sequence[Column],
    links: Sequence[tuple[str, str]] = (),
) -> Json:
    """Returns a table with one row per label set of `keys`, sorted by the first column.

    Each of `links` is a key and the URL that its cells link to.
    """
    queries = {column.title: f"max by ({', '.join(keys)}) ({column.query})" for column in columns}
    targets = _make_targets(queries, True, "table")
    # Grafana numbers the value fields only when there are several queries.
    fields = [f"Value #{target['refId']}" for target in targets] if columns[1:] else ["Value"]
    organize_options = {
        "excludeByName": {"Time": True},
        "indexByName": {name: i for i, name in enumerate([*keys, *fields])},
        "renameByName": dict(zip(fields, queries, strict=True)),
    }
    panel = _make_panel(
        "table",
        title,
        description,
        "none",
        targets,
        options={"showHeader": True, "sortBy": [{"displayName": columns[0].title, "desc": True}]},
        transformations=[
            {"id": "merge", "options": {}},
            {"id": "organize", "options": organize_options},
        ],
    )
    panel["fieldConfig"]["defaults"]["custom"] = {"minWidth": 90}
    panel["fieldConfig"]["overrides"] = [
        *(_make_override(column.title, **_make_cell_format(column)) for column in columns),
        *(_make_override(key, **{"custom.width": 480}) for key in keys if key in LONG_LABELS),
        *(_make_override(key, links=[{"title": "Open", "url": url}]) for key, url in links),
    ]
    return panel
