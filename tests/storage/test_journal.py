import os
import random
import shutil
from contextlib import closing
from itertools import accumulate, groupby
from operator import itemgetter

import msgspec
import pytest

from footfall.base.errors import FootfallError
from footfall.base.moment import Moment
from footfall.counting.activity import Activity, ZoneUse
from footfall.counting.in_force import InForceSummary
from footfall.counting.intervals import IntervalCounter
from footfall.site.geometry import LONGEST_NAME, MOST_LINES
from footfall.storage import unstored
from footfall.storage.head import FORMAT, Head
from footfall.storage.journal import NO_ROOM
from footfall.storage.quota import make_room
from footfall.storage.two_slot_file import SLOT_BYTES, TwoSlotFile
from support.appliance import NOON_S
from support.brokers import seqs, summed, summed_cyclists
from support.records import drain, longest_name, open_journal


class Run:
    """One run of the service, without its threads."""

    def __init__(self, folder, start_s=0, board="board", lines=("middle",), zones=()):
        self.folder = folder
        (folder / "memory").mkdir(parents=True, exist_ok=True)
        self.journal = open_journal(folder / "card", folder / "memory", board)
        now = Moment(NOON_S + start_s, True, f"boot{start_s}", 0.0)
        self.counter = IntervalCounter(self.journal.latest, InForceSummary("site", "model", 1, lines, zones), now, 60)
        self.journal.begin(self.counter.read())

    def walk(self, people, every_s=10):
        for _ in range(people):
            closings = self.counter.advance(self.counter.time_s + every_s, observed=True)
            self.counter.count("middle", "in")
            self.journal.append(self.counter.read(), closings)

    def killed(self):
        """A copy of the files as they are at this instant."""
        copy = shutil.copytree(self.folder, self.folder.with_name(f"{self.folder.name}+"))
        self.close()
        return copy

    def records(self):
        self.journal.store()
        return drain(self.journal.outbox, acknowledge=False)

    def close(self):
        self.journal.close()


@pytest.mark.parametrize("stored", [0, 8])
def test_a_kill_loses_nothing_of_the_open_interval(tmp_path, stored):
    run = Run(tmp_path / "a")
    if stored:
        run.walk(stored)
        run.journal.store()
    run.walk(2)
    with closing(Run(run.killed(), start_s=500)) as run:
        records = run.records()
        assert run.journal.set_aside == []
    assert summed(records) == (stored + 2, 0)
    assert [record["observed"] for record in records[-2:]] == [1, 0]


def test_a_power_cut_loses_only_what_came_after_the_checkpoint(tmp_path):
    run = Run(tmp_path / "a")
    run.walk(3)
    run.journal.checkpoint()
    run.walk(1)
    folder = run.killed()
    shutil.rmtree(folder / "memory")
    with closing(Run(folder, start_s=500)) as run:
        assert summed(run.records()) == (3, 0)


@pytest.mark.parametrize("seed", range(5))
def test_no_kill_lost_reading_or_merge_changes_the_count_of_either_class(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(unstored, "MOST_RECORDS", 20)
    rng, run, crossed = random.Random(seed), Run(tmp_path / "a"), []
    for step in range(1, 400):
        closings = run.counter.advance(run.counter.time_s + rng.uniform(0, 50), observed=True)
        crossed.append((rides := rng.random() < 0.4, direction := rng.choice(["in", "out"])))
        (run.counter.count_cyclist if rides else run.counter.count)("middle", direction)
        run.journal.append(run.counter.read(), closings)
        if rng.random() < 0.05:
            run.journal.store()
            with run.journal.outbox._database as database:
                make_room(database, 0)
        if rng.random() < 0.02 or step == 399:
            run = Run(run.killed(), start_s=100 * step)
    with closing(run):
        records = run.records()
    assert any("seq_last" in record for record in records)
    for rides, total in ((False, summed), (True, summed_cyclists)):
        assert total(records) == (crossed.count((rides, "in")), crossed.count((rides, "out")))
    for _, of_epoch in groupby(records, key=itemgetter("epoch")):
        cyclists = [record["lines"]["middle"]["cyclists"] for record in of_epoch]
        assert [one["total_in"] for one in cyclists] == list(accumulate(one["in"] for one in cyclists))


def test_a_disk_that_stalls_for_days_costs_detail_and_no_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(unstored, "MOST_RECORDS", 10)
    with closing(Run(tmp_path)) as run:
        run.walk(300, every_s=60)
        records = run.records()
    assert len(records) <= 10
    assert seqs(records) == list(range(1, 301))
    assert summed(records) == (299, 0)


def test_a_card_in_another_board_starts_an_epoch_and_still_delivers_the_old_one(tmp_path):
    run = Run(tmp_path / "a")
    run.walk(8)
    old = run.journal.head.epoch
    with closing(Run(run.killed(), start_s=600, board="replacement")) as run:
        run.walk(6)
        records = run.records()
    assert [(r["epoch"] == old, r["seq"], r["lines"]["middle"]["total_in"]) for r in records] == [
        (True, 1, 5),
        (True, 2, 8),
        (False, 1, 5),
    ]


@pytest.mark.parametrize("share", [0, 0.03, 0.1, 0.5])
@pytest.mark.parametrize(
    "names",
    [["outbox.sqlite"], ["outbox.sqlite-wal"], ["head"], ["../memory/reading"], ["outbox.sqlite", "head"]],
    ids="+".join,
)
def test_a_truncated_file_is_reported_and_never_gives_a_wrong_count(tmp_path, names, share):
    """Guards against a power cut after which the service never starts again, or reuses an id."""
    run = Run(tmp_path / "a")
    run.walk(300, every_s=60)
    run.journal.store()
    run.close()
    run = Run(run.folder, start_s=18_000)
    run.walk(5, every_s=60)
    before = {record["id"]: record for record in run.records()}
    folder = run.killed()
    for name in names:
        os.truncate(folder / "card" / name, int(share * (folder / "card" / name).stat().st_size))

    with closing(Run(folder, start_s=30_000)) as run:
        run.walk(6)
        after = run.records()
        reported = run.journal.set_aside
    intact = [record for record in after if record["id"] in before]
    assert all(record == before[record["id"]] for record in intact)
    assert reported or len(intact) == len(before)
    if len(names) == 1:
        assert run.journal.latest.totals["middle"] == (311, 0)
    if names == ["outbox.sqlite"] and share >= 0.1:
        assert len(intact) > 100
    if "outbox" not in names[0]:
        assert len(intact) == len(before)
        assert summed(after) == (310, 0)


def test_a_kill_just_after_a_change_of_model_keeps_the_interval_under_the_old_model(tmp_path):
    lines, new_model = ("middle", "door"), InForceSummary("site", "new", 1, ("middle", "door"), ("stop",))
    run = Run(tmp_path / "a", lines=lines, zones=("stop",))
    run.walk(3)
    run.counter.add(Activity({"stop": ZoneUse(entered=2)}, {"middle": {"door": 1}}))
    closings = run.counter.change(new_model)
    run.counter.advance(run.counter.time_s + 1, observed=True)
    run.counter.count("middle", "out")
    run.journal.append(run.counter.read(), closings)
    with closing(Run(run.killed(), start_s=500)) as run:
        old, new, _ = run.records()
    assert (old["model"], summed([old]), old["zones"]["stop"]["entered"]) == ("model", (3, 0), 2)
    assert (old["flows"], new["model"], summed([new])) == ({"middle": {"door": 1}}, "new", (0, 1))


@pytest.mark.parametrize(("most", "people", "reported"), [(400, 40, []), (10, 40, []), (4, 16, [NO_ROOM])])
def test_restarts_on_a_full_disk_lose_nothing_until_the_head_is_full(tmp_path, monkeypatch, most, people, reported):
    monkeypatch.setattr(unstored, "MOST_RECORDS", most)
    run = Run(tmp_path / "a")
    for number in range(1, 11):
        run.walk(4)
        run = Run(run.killed(), start_s=100 * number)
    with closing(run):
        assert (summed(run.records()), run.journal.set_aside) == ((people, 0), reported)


def test_the_head_holds_the_largest_readings_and_records_that_wait_for_the_disk(tmp_path):
    rng = random.Random(1)
    for generation in range(3):
        lines, zones = (tuple(longest_name(rng) for _ in range(MOST_LINES)) for _ in range(2))
        run = Run(tmp_path, start_s=10_000 * generation, lines=lines, zones=zones)
        for _ in range(6):
            run.counter.add(Activity(flows={origin: dict.fromkeys(lines, 2**20) for origin in lines}))
            closings = run.counter.advance(run.counter.time_s + 60, observed=True)
            run.journal.append(run.counter.read(), closings)
        run.journal.checkpoint()
        run.close()
    with closing(open_journal(tmp_path / "card")) as journal:
        assert sum(record.interval.activity.people for record in journal.store()) == 18 * MOST_LINES**2 * 2**20


@pytest.mark.parametrize("sent", [False, True])
def test_after_damage_every_epochs_end_is_named_again_as_it_first_was(tmp_path, sent):
    """Guards against a collector that asks for ever for the whole of a record that was cut short."""
    run = Run(tmp_path / "a")
    for number in (1, 2):
        run.walk(2)
        run = Run(run.killed(), start_s=100 * number)
        run.records() if sent else run.journal.store()
    folder = run.killed()
    os.truncate(folder / "memory/reading", 0)
    with closing(Run(folder, start_s=500)) as run:
        *first_named, again = (record["previous"] for record in run.records() if "previous" in record)
    assert again[1:] == [end for (end,) in reversed(first_named)]
    assert [set(end) for end in again[1:]] == [{"epoch", "seq", "cut_at"}] * 2


def test_a_head_from_a_newer_version_is_left_alone(tmp_path):
    with closing(TwoSlotFile(tmp_path / "head")) as file:
        file.write(msgspec.msgpack.encode(Head("board", "e", format=FORMAT + 1)))
    with pytest.raises(FootfallError, match="newer Footfall"):
        open_journal(tmp_path)


def test_the_most_lines_with_the_longest_names_fit(tmp_path):
    for generation in range(4):
        lines = tuple(chr(0x1F600 + 40 * generation + line) * LONGEST_NAME for line in range(MOST_LINES))
        with closing(Run(tmp_path, start_s=generation, lines=lines)) as run:
            run.journal.store()
    assert len(run.journal.latest.totals) == 2 * MOST_LINES


def test_a_state_folder_that_cannot_be_made_is_one_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FootfallError, match=r"cannot keep counts in .*file/state: Not a directory"):
        open_journal(tmp_path / "file/state", tmp_path)


def test_a_torn_write_leaves_the_value_before_it(tmp_path):
    with closing(TwoSlotFile(tmp_path / "slots")) as slots:
        for value in (b"one", b"two", b"three", b"four"):
            slots.write(value)
    with (tmp_path / "slots").open("r+b") as file:
        file.seek(SLOT_BYTES + 18)
        file.write(b"??")
    with closing(TwoSlotFile(tmp_path / "slots")) as slots:
        assert slots.found == b"three"
