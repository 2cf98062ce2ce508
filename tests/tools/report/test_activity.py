import json
from zoneinfo import ZoneInfo

import pytest

from footfall_tools.report.command import write_report
from footfall_tools.report.selection import Selection
from support.databases import NOON_S, query, record, store, track


def zone(entered, left, watched_s, occupancy, peak, dwell_s):
    figures = {"mean_occupancy": occupancy, "max_occupancy": peak, "mean_dwell_s": dwell_s}
    return {"entered": entered, "left": left, "watched_s": watched_s, **figures}


def busy(seq, figures, mean_m_s, walking_s, **more):
    speed = {"mean_m_s": mean_m_s, "walking_s": walking_s, "basis": "distance"}
    return record(seq, line="=1+1", zones={"<script>": figures}, flows={"=1+1": {"<b>": seq}}, speed=speed, **more)


def test_the_report_weighs_each_record_once_and_by_its_size(database, tmp_path, browser):
    check = {"time": "2027-02-01T08:00:00Z", "line": "=1+1", "duration_s": 600, "model": "street-1", "revision": 1}
    check |= {"installer": {"in": 30, "out": 20}, "device": {"in": 28, "out": 21}}
    origin = {"device": "pole-7", "site": "market"}
    drawn = {
        "revision": 1,
        "source": "page",
        "geometry": {"lines": [{"name": "=1+1", "from": [0.5, 0], "to": [0.5, 1]}]},
    }
    first = busy(1, zone(3, 1, 60, 2.0, 5, 10.0), 1.0, 30)
    store(database, [first, track(1), track(2, path=[[0, 0.3, 0.7], [40, 0.3, 0.7]]), track(3, path=[])])
    later = [
        busy(2, zone(1, 3, 20, 1.0, 2, 30.0), 2.0, 10),
        busy(3, zone(0, 0, 0, None, None, None), 1, 0, at_s=NOON_S + 3600),
    ]
    retained = [("checks", {"checks": [check]}), ("geometry", drawn)]
    store(
        database,
        [first, *later, *((f"footfall/pole-7/{name}", json.dumps(origin | body).encode()) for name, body in retained)],
    )
    write_report(database, [tmp_path / "r.html"], Selection(ZoneInfo("UTC")), "hour")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        rows = [" ".join(row.split()) for row in page.locator("h3:text-is('Zones') ~ * tr").all_inner_texts()]
        text = page.locator("body").inner_text()
        assert page.locator("script").count() == 0
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [640, 640]
    assert rows[1:4] == ["<script> 4 1.75 5 25.0 s", "to <b>", "from =1+1 6"]
    assert rows[5] == "=1+1 2027-02-01 08:00 600 s 30 / 28 20 / 21 6% street-1 1"
    assert "1.25 m/s over 40 s of walking, scaled by a measured distance" in text
    assert "stood for 40 s" in text


@pytest.mark.parametrize(
    "more",
    [
        {"zones": {"a\0": zone(0, 0, 0, None, None, None)}},
        {"zones": {"a": zone(2**63, 0, 0, None, None, None)}},
        {"zones": {"a": zone(1, 1, 1e308, 1e308, 1, 1)}},
        {"flows": {"a": {str(number): 1 for number in range(33)}}},
    ],
)
def test_a_record_that_the_database_could_not_hold_is_set_aside(database, more):
    assert store(database, [record(1, **more), record(2)]) == 1
    assert query(database, "SELECT count(*) FROM set_aside") == [(1,)]
