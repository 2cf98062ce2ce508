"""The sites with their mean days, as GeoJSON (RFC 7946)."""

import json
from collections.abc import Mapping
from typing import Any, TextIO

from footfall.site.device import Position
from footfall_tools.report.flows import CLASS_NAMES, ClassFlows, ClassName, LineFlows, SiteFlows
from footfall_tools.report.mean_day import mean_days
from footfall_tools.report.period import Period
from footfall_tools.report.site_total import lines_counted_together, summed_lines

KINDS_OF_DAY = ("day", "weekday", "weekend_day")  # in the order of `MeanDays`


def site_feature(
    site: SiteFlows, position: Position | None, bearings: Mapping[str, float], period: Period
) -> dict[str, Any]:
    """A site's own figures are not nested, so that a map can be styled by them."""
    names = lines_counted_together([site])
    summed = {kind: summed_lines(site, names, kind) if names else None for kind in CLASS_NAMES}
    properties = {
        "site": site.name,
        "from": str(period.first),
        "to": str(period.last),
        "timezone": str(period.zone),
        **_figures(summed, period),
        "in_doubt": site.in_doubt,
        "excluded": list(map(str, period.exclusions)),
        "lines_summed": names,
        "lines": [_line(line, bearings.get(line.name), period) for line in site.lines],
    }
    point = {"type": "Point", "coordinates": [position.longitude, position.latitude]} if position else None
    return {"type": "Feature", "geometry": point, "properties": properties}


def write_features(file: TextIO, features: list[dict[str, Any]]) -> None:
    json.dump({"type": "FeatureCollection", "features": features}, file, ensure_ascii=False, allow_nan=False, indent=1)
    file.write("\n")


def _line(line: LineFlows, bearing: float | None, period: Period) -> dict[str, Any]:
    labels = line.newest_labels
    named = {"line": line.name, "in_label": labels.inward, "out_label": labels.outward, "bearing": bearing}
    return named | _figures(line.classes, period)


def _figures(classes: Mapping[ClassName, ClassFlows | None], period: Period) -> dict[str, Any]:
    """What is unknown is null."""
    figures: dict[str, Any] = {}
    for kind, flows in classes.items():
        means = mean_days(flows, period) if flows else (None, None, None)
        for day, mean in zip(KINDS_OF_DAY, means, strict=True):
            total = mean.total if mean else None
            figures[f"{kind}_mean_{day}"] = None if total is None else round(total, 1)
            figures[f"{kind}_{day}_hours"] = mean.hours if mean else 0
        figures[f"{kind}_days"] = means[0].days if means[0] else 0
    return figures
