import csv
import json
import random
from datetime import UTC, datetime

import pytest

from footfall.base.errors import FootfallError
from footfall.report.totals_csv import TotalsRow, write_totals
from footfall.site.geometry import Labels
from footfall_tools.store.database import Database
from footfall_tools.surveys.totals_file import read_survey
from support.databases import NOON_S, drawn_line, geometry, record, select, store
from support.pages import words
from support.stored import restore_database
from support.workstation import tools

EAST_WEST = Labels("east", "west")
BY_LABEL = "SELECT label, sum(people) FROM flows_15min WHERE site = 'market' GROUP BY label"
SITE_FILE = """
device = { latitude = 48.85, longitude = 2.35 }
lines = [{ name = "middle", from = [0.5, 0], to = [0.5, 1], labels = { in = "east", out = "west" }, bearing = 90 }]
"""


def row(quarter, people=(10, 5), coverage=1.0, length_s=900, **more):
    times = (datetime.fromtimestamp(NOON_S + 900 * quarter + at_s, UTC).isoformat() for at_s in (0, length_s))
    return TotalsRow("laptop", "middle", *times, coverage, people, people and (2, 1), 0, "", EAST_WEST)._replace(**more)


@pytest.fixture
def saved(tmp_path):
    def save(rows):
        with (tmp_path / "totals.csv").open("w", encoding="utf-8", newline="") as file:
            write_totals(file, rows)
        return tmp_path / "totals.csv"

    return save


@pytest.fixture
def put(address, saved):
    return lambda rows, *options: tools("import", saved(rows), "--site", "market", "--database", address, *options)


def test_a_survey_reports_as_it_was_counted_and_a_second_import_changes_nothing(put, address, tmp_path):
    rows = [row(0, coverage=0.333), row(1, None, 0, labels=None), row(2, (0, 0)), row(3, doubted_s=90, doubt="dark")]
    rows = [one._replace(line="=1+1") for one in [*rows, row(4, cyclists=None)]]
    restore_database(address)
    assert "Stored 4 quarters" in put(rows)
    stored = select(address, "SELECT * FROM survey_quarters")
    assert put(rows) == "The counts of 'market' are unchanged.\n"
    assert select(address, "SELECT * FROM survey_quarters") == stored
    outputs = tmp_path / "r.csv", tmp_path / "r.html"
    tools("report", *outputs, "--database", address, "--site", "market", "--timezone", "UTC", "--every", "15min")
    reported, given = (path.read_text("utf-8-sig").splitlines() for path in (outputs[0], tmp_path / "totals.csv"))
    assert reported[49:54] == [line.replace("laptop", "market") for line in given[1:]]
    for figures in ("from a survey's recording.", "45 30 east, 15 west", "at least 9", "seems to be too dark"):
        assert figures in words(outputs[1].read_text("utf-8"))


def test_a_recount_must_be_called_one_and_then_replaces_the_first(put, address):
    put([row(0), row(1), row(2)])
    put([row(4)])
    recount = [row(quarter, (7, 7), line="gate") for quarter in (1, 2, 3)]  # with its clock corrected
    with pytest.raises(FootfallError, match=r"has 3 quarters .* add --replace"):
        put(recount)
    assert dict(select(address, BY_LABEL)) == {"east": 40, "west": 20}
    assert "Deleted the earlier count, of 3 quarters" in put(recount, "--replace")
    assert dict(select(address, BY_LABEL)) == {"east": 31, "west": 26}
    assert "Removed 3 quarters" in put(recount, "--remove")
    assert dict(select(address, BY_LABEL)) == {"east": 10, "west": 5}


@pytest.mark.parametrize("quarters", [1, 4], ids=["15min", "hour"])
@pytest.mark.parametrize("order", [1, -1])
def test_where_two_cards_meet_both_parts_are_kept_once(put, address, order, quarters):
    def card(*rows):
        return [row(quarters * at, (people, 0), coverage, 900 * quarters) for at, people, coverage in rows]

    def stored():
        sums = "SELECT sum(people), sum(coverage) FROM flows_15min WHERE direction = 'in'"
        people, coverage = select(address, sums)[0]
        return people, round(coverage / quarters, 3)

    first, second = card((0, 10, 1), (1, 2, 0.2)), card((1, 6, 0.6), (2, 20, 1))
    assert ["added together" in put(one) for one in [first, second][::order] * 2] == [False, True, True, True]
    assert stored() == (38, 2.8)
    put(recount := card((0, 11, 1), (1, 3, 0.2)), "--replace")
    assert stored() == (40, 2.8)
    put(recount, "--remove")
    assert stored() == (26, 1.6)


@pytest.mark.parametrize(
    "other",
    [[row(1, (1, 0), 0.1)], [row(1, (9, 0), 0.9), row(2)], [row(1, (1, 0), 0.1), row(3)]],
    ids=["its last file again", "too long to fit", "at an unknown time"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_card_that_may_hold_the_same_footage_is_not_added(put, other, order):
    first, second = [[row(0), row(1, (2, 0), 0.2)], other][::order]
    put(first)
    with pytest.raises(FootfallError, match="count them all as one recording"):
        put(second)


@pytest.mark.parametrize("survey_first", [True, False])
def test_a_device_is_preferred_whenever_its_records_come_and_labels_are_followed(put, database, address, survey_first):
    drawn = geometry(1, drawn_line(labels=("west", "east")))
    steps = [lambda: store(database, [drawn, record(length_s=900, people=(100, 200))]), lambda: put([row(0), row(1)])]
    told = [step() for step in steps[:: -1 if survey_first else 1]]
    assert survey_first or "A device counted at this site in 1 quarter" in told[1]
    view = "SELECT direction, label, sum(people), sum(coverage) FROM flows_15min GROUP BY 1, 2 ORDER BY 1"
    assert select(address, view) == [("in", "west", 105, 2), ("out", "east", 210, 2)]


def test_the_site_file_gives_an_export_its_position_and_bearings(put, address, tmp_path):
    (tmp_path / "site.toml").write_text(SITE_FILE)
    rows = [row(0, (40, 20), length_s=3600)]
    put(rows)
    put(rows, "--config", tmp_path / "site.toml")
    put([row(4, (1, 2), length_s=3600, labels=Labels("west", "east"))])
    told = tools("export", tmp_path, "--database", address, "--timezone", "UTC", "--every", "15min")
    assert "even share of a longer interval, which the schema cannot say: 32." in told
    channels = list(csv.DictReader((tmp_path / "channel.csv").read_text().splitlines()))
    assert {(one["provider_direction_name"], one["direction"], one["temporality"]) for one in channels} == {
        ("east", "E", "TEMPORARY"),
        ("west", "W", "TEMPORARY"),
    }
    assert json.loads((tmp_path / "sites.geojson").read_text())["features"][0]["geometry"]["coordinates"] == [
        2.35,
        48.85,
    ]
    assert dict(select(address, BY_LABEL)) == {"east": 42, "west": 21}
    with pytest.raises(FootfallError, match="has no line '7'"):
        put([row(9, line="7")], "--config", tmp_path / "site.toml")


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_imports_and_records_counts_a_quarter_twice(saved, tmp_path, seed):
    rng, address = random.Random(seed), str(tmp_path / "db")
    with Database(address, create=True) as database:
        for seq in range(1, 9):
            store(database, [record(seq, at_s=NOON_S + 900 * (seq * 7 % 40), length_s=900, people=(100, 0))])
            first, line = rng.randrange(30), rng.choice(["middle", "gate"])
            shares = [rng.choice([20, 50, 100]) for _ in range(rng.randrange(1, 9))]
            path = saved([row(first + n, (share, 0), share / 100, line=line) for n, share in enumerate(shares)])
            tools("import", path, "--site", "market", "--database", address, "--replace")
    found = select(
        address, "SELECT sum(people), sum(coverage) FROM flows_15min WHERE direction = 'in' GROUP BY start_s"
    )
    assert len(found) > 8
    assert all(people == pytest.approx(100 * coverage) and coverage <= 1 for people, coverage in found)


def test_sqlite_answers_for_one_site_from_its_indexes(tmp_path):
    Database(address := str(tmp_path / "db"), create=True).close()
    for view in ("flows_15min", "line_quarters"):
        plan = select(address, f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE site = 'market' AND start_s > 0")
        assert sum("(site=? AND start_s>?)" in step for *_, step in plan) == 2


def test_a_file_that_a_spreadsheet_has_saved_is_the_same_survey(saved):
    path = saved([row(0, coverage=0.5, line="=a;b"), row(1, line="=a;b")])
    clean, cells = read_survey(path), list(csv.reader(path.read_text().splitlines()))
    cells[1][6], cells[2][6], cells[2][4] = "0,5", "100%", "10,00"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Our survey"], [], *(one[::-1] for one in cells), [""] * 15])
    assert read_survey(path) == clean
    assert list(clean[NOON_S]) == ["=a;b"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row(0, start="01/03/2027 12:00")], "line 2: start is .* its offset from UTC"),
        ([row(0, end="2027-03-01 12:15")], "line 2: end is .* its offset from UTC"),
        ([row(0, ("1.234", 5))], "line 2: in is '1.234'"),
        ([row(0, (3, ""))], "line 2: out is ''"),
        ([row(0, coverage=667)], "from 0 to 1"),
        ([row(0, None)], "although time was observed"),
        ([row(0), row(1), row(0)], "lines 2 and 4 count the same line"),
        ([row(0), row(1, site="other")], "line 3: a second site"),
        ([row(0, coverage=0.5, length_s=86_400)], "within an hour"),
        ([row(0, None, 0)], "no row with observed time"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(saved, rows, message):
    with pytest.raises(FootfallError, match=message):
        read_survey(saved(rows))
