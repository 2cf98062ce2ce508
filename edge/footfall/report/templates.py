"""Fills in a report's page: one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from footfall.counting.exactness import EXACTNESS
from footfall.report.chart import HALF_HEIGHT

if TYPE_CHECKING:
    import jinja2


def generate(package: str, page: str, **values: object) -> Iterator[str]:
    """`page` lies in `package`, and may extend `layout.html` and import `parts.html`."""
    return _templates(package).get_template(page).generate(values)


@cache
def _templates(package: str) -> "jinja2.Environment":
    import jinja2  # here, so that a count without a report does not hold it in memory

    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name, ".") for name in (package, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"people": "{:,.0f}".format, "figure": _figure}
    templates.globals |= {"HALF_HEIGHT": HALF_HEIGHT, "EXACTNESS": EXACTNESS}
    return templates


def _figure(value: float | None, form: str) -> str:
    return "\N{EN DASH}" if value is None else form.format(value)
