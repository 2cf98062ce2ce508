"""Drives real services, mosquitto and collectors through random faults, beside a model of what each card holds.

The invariant: each database holds every crossing once, except for what docs/reliability.md says that a fault costs,
and it never shows the time of a lost crossing as observed. One collector fills SQLite and another PostgreSQL.
The seed decides the faults, but not the instant at which each strikes. Needs root, to mount disks that can be filled.
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path

from footfall.base.moment import Moment
from footfall.link.envelope import set_topic
from footfall.link.messages import topic
from footfall.site.geometry import Line
from footfall_tools.store.database import Database
from support.appliance import NOON_S
from support.boards import KINDS, Process, first_crossings, processes, run_collector, run_service
from support.brokers import PATIENCE_S, Broker, Relay, Subscriber
from support.bundles import as_bytes, without_verifier
from support.databases import Postgres, select
from support.disks import fill, free, small_disk
from support.pushing import KEY, layout, signed, trusting

INTERVAL_S = 10
FAULTS_IN_A_FLEET = 40  # then all is mended and checked, and a new fleet starts
MOST_BOARDS = 3
OUTBOX_FILES, OTHER_FILES = ("outbox.sqlite", "outbox.sqlite-wal"), ("head", "../../run/reading", "../../run/closing")


@dataclass(eq=False)
class Run:
    """One run of a service. `progress` has the crossings that it was shown, and those that it surely counted."""

    site: str
    epoch: str = ""
    progress: object = field(default_factory=lambda: processes.RawArray("i", 2))


class Board:
    """`held` is the model: for each run, how many of its first crossings this board must still be able to deliver."""

    def __init__(self, fleet, folder, device, site):
        self.device, self.site, self.folder = device, site, folder
        self.held, self.backup, self.process, self.is_full = {}, None, None, False
        self._fleet = fleet
        folder.mkdir()
        self.disk = fleet.stack.enter_context(small_disk(folder / "disk"))
        self.state = self.disk / "state"
        fleet.stack.callback(lambda: self.process and self.process.kill())
        self.reboot()

    def reboot(self):
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        (self.folder / "run").mkdir()
        self._boot, self._booted_s = f"boot{next(self._fleet.numbers)}", self._fleet.now_s
        self._error_s = self._fleet.rng.choice([0, 0, 0, -3600])

    def start(self):
        fleet = self._fleet
        (self.folder / "site.toml").write_text(
            f'[device]\nid = "{self.device}"\nsite = "{self.site}"\nstate_dir = "{self.state}"\n'
            f"[counts]\ninterval_s = {INTERVAL_S}\n{trusting(KEY)}"
            f'[mqtt]\nurl = "{fleet.relay.url}"\nprotocol = "{fleet.rng.choice(["5", "5", "3.1.1"])}"\n'
        )
        fleet.now_s += 30
        start = Moment(fleet.now_s + self._error_s, not self._error_s, self._boot, fleet.now_s - self._booted_s)
        self.run, (self._pipe, far_end) = Run(self.site), processes.Pipe()
        self.process = Process(self.folder / "log", run_service, self.folder, far_end, self.run.progress, start)
        self._settle()
        self.run.epoch = self.condition["epoch"]
        fleet.runs.append(self.run)

    def walk(self, seconds):
        self._begin_walk(seconds)
        self._settle()

    def step_clock(self, error_s):
        self._fleet.now_s += 1
        self._pipe.send(("step", error_s - self._error_s, not error_s))
        self._error_s = error_s
        self._settle()

    def stop(self):
        self._pipe.send(("stop",))
        self.process.wait()
        self.process = None

    def kill(self, *, power_cut=False):
        """It strikes while people are passing. A power cut spares only what was known to be on the card."""
        self._begin_walk(30)
        time.sleep(self._fleet.rng.uniform(0, 0.06))
        self.process.check()
        self.process.kill()
        self.process = None
        if power_cut:
            self.reboot()
        else:
            self.held[self.run] = self.run.progress[1]

    def copy_card(self, to):
        """Return what the copy holds, which is without the scratch files."""
        with self.process.frozen() if self.process else nullcontext():
            shutil.copytree(self.state, to, ignore=shutil.ignore_patterns("*.sock"))
        return self.held | {self.run: self._on_card}

    def _begin_walk(self, seconds):
        self._fleet.now_s += seconds
        self._pipe.send(("walk", seconds))

    def _settle(self):
        deadline_s = time.monotonic() + PATIENCE_S
        while not self._pipe.poll(0.05):
            self.process.check()
            assert time.monotonic() < deadline_s, "the service has hung"
        self.condition = self._pipe.recv()
        self.held[self.run] = self._on_card = self.run.progress[1]


class Fleet:
    """Each method whose name is in FAULTS causes one. A lasting fault leaves its repair in `_repairs`."""

    def __init__(self, folder, addresses, rng, stack):
        self.rng, self.stack, self.numbers, self.now_s, self.runs = rng, stack, count(1), NOON_S + 0.3, []
        self._folder, self._addresses, self._repairs, self._refused = folder, addresses, {}, set()
        self._broker = stack.enter_context(Broker(folder))
        self.relay = stack.enter_context(Relay(self._broker.port))
        self._operator = stack.enter_context(Subscriber(self._broker.port))
        self._collectors = {}
        stack.callback(lambda: [collector.kill() for collector in self._collectors.values()])
        for address in addresses:
            Database(address, create=True).close()
            self._start_collector(address)
        self._boards = [Board(self, folder / "board", "pole", "market")]
        self._boards[0].start()

    def suffer(self, fault):
        getattr(self, fault)(self.rng.choice(self._boards))
        for board in self._boards:
            if board.is_full:
                fill(board.disk)  # takes any space that the service has freed
            if not board.process:
                board.start()
            board.walk(self.rng.randrange(35))
        for name in list(self._repairs):
            if self.rng.random() < 0.25:
                self._repairs.pop(name)()

    def restart(self, board):
        board.stop()

    def kill(self, board):
        board.kill()

    def power_cut(self, board):
        board.kill(power_cut=True)

    def backup(self, board):
        if self.rng.random() < 0.3:
            board.stop()
        folder = self._folder / f"backup{next(self.numbers)}"
        board.backup = folder, board.copy_card(folder)

    def restore(self, board):
        """What was counted since the backup, and has not been delivered, is gone."""
        if not board.backup:
            self.backup(board)
        if not board.process:
            board.start()
        self.rng.choice([board.stop, board.kill, lambda: board.kill(power_cut=True)])()
        self._repairs.pop(board, lambda: None)()
        shutil.rmtree(board.state)
        shutil.copytree(board.backup[0], board.state)
        board.held = dict(board.backup[1])

    def clone(self, board):
        """A clone has its own serial number and id, or else cannot be told from the original."""
        if len(self._boards) == MOST_BOARDS:
            return self.restore(board)
        if self.rng.random() < 0.5:
            self.rng.choice([board.stop, board.kill])()
        name, is_twin = f"clone{next(self.numbers)}", self.rng.random() < 0.4
        clone = Board(self, self._folder / name, *((board.device, board.site) if is_twin else (name, name)))
        if not is_twin or (board.folder / "serial").exists():
            (clone.folder / "serial").write_text((board.folder / "serial").read_text() if is_twin else name)
        clone.held = board.copy_card(clone.state)
        self._boards.append(clone)

    def change_id(self, board):
        board.stop()
        board.device = f"pole{next(self.numbers)}"

    def refused_id(self, board):
        def correct():
            self._repairs.pop(("id", board), None)
            self.change_id(board)
            board.start()

        self.change_id(board)
        self._refuse(topic(board.device, "#"))
        self._repairs["id", board] = correct

    def change_site(self, board):
        board.stop()
        board.site = f"street{next(self.numbers)}"

    def truncation(self, board):
        """It costs nothing unless the service reports it, and then only what the damaged files held."""
        was_unstored = board.condition["unstored"] or board.is_full
        stored = max(0, board.held[board.run] - INTERVAL_S)
        board.kill()
        last, names = board.run, self.rng.sample(OUTBOX_FILES + OTHER_FILES, self.rng.choice([1, 1, 2, 3]))
        if board.is_full:
            self._repairs.pop(board)()
        for path in (board.state / name for name in names):
            if path.exists():
                os.truncate(path, int(self.rng.choice([0, self.rng.random()]) * path.stat().st_size))
        board.start()
        if board.condition["damage"] and (was_unstored or set(names) & set(OUTBOX_FILES)):
            board.held = {}
        elif board.condition["damage"]:
            board.held[last] = stored

    def full_disk(self, board):
        def repair():
            board.is_full = False
            free(board.disk)

        if self.rng.random() < 0.5:
            board.stop()  # which deletes the outbox's log, so that the outbox has no room at all
            (board.state / "reserve").unlink(missing_ok=True)
        board.is_full, self._repairs[board] = True, repair

    def clock_step(self, board):
        board.step_clock(self.rng.choice([0, 0, 7, -7, 3600, -3600, 40 * 86_400, -40 * 86_400]))

    def push(self, board):
        number = next(self.numbers)
        if self.rng.random() < 0.5:
            lines = [Line(name, (self.rng.random(), 0), (0.5, 1)) for name in ("middle", f"door{number}")]
            kind, body, more = "site", layout(*lines[: self.rng.choice([1, 2])]), {}
        else:
            kind, body, more = "model", as_bytes(without_verifier(f"model{number}")), {"action": "force"}
        update = signed(body, number, kind=kind, device=board.device, **more)
        self._operator.client.publish(topic(board.device, set_topic(kind)), update, retain=True)

    def broker_killed(self, _board):
        self._broker.kill()
        self._repairs["broker"] = self._broker.start

    def link_hung(self, _board):
        self.relay.hung, self._repairs["link"] = True, self.relay.reset

    def counts_refused(self, _board):
        self._refuse(topic("+", "counts"))
        self._repairs["counts"] = lambda: self._refuse(topic("+", "counts"), False)

    def collector_killed(self, _board):
        address = self.rng.choice(self._addresses)
        self._collectors[address].kill()
        self._repairs[address] = lambda: self._start_collector(address)

    def mend_and_check(self):
        """Return the crossings that were counted, and those that the databases hold."""
        while self._repairs:
            self._repairs.pop(next(iter(self._repairs)))()
        for board in self._boards:
            board.stop()
        for board in self._boards:  # one at a time, since two with one id cut each other's link
            board.start()
            deadline_s = time.monotonic() + PATIENCE_S
            while lacking := [one for at in self._addresses for one in _lacking(at, board.held)]:
                assert time.monotonic() < deadline_s, f"crossings are lost: {lacking}"
                for process in (board.process, *self._collectors.values()):
                    process.check()
                time.sleep(0.1)
            board.stop()
        for collector in self._collectors.values():
            collector.kill()
        return sum(run.progress[1] for run in self.runs), min(_check(at, self.runs) for at in self._addresses)

    def _refuse(self, name, refused=True):
        self._refused = self._refused | {name} if refused else self._refused - {name}
        self._broker.refuse(*self._refused)

    def _start_collector(self, address):
        log = self._folder / "collectors.log"
        self._collectors[address] = Process(log, run_collector, self._broker.url, address, log)


FAULTS = (
    *("restart", "kill", "power_cut", "backup", "restore", "clone", "change_id", "refused_id", "change_site"),
    *("truncation", "full_disk", "clock_step", "push"),
    *("broker_killed", "link_hung", "counts_refused", "collector_killed"),
)


def _stored(address):
    """The records of each epoch, with their length in seconds."""
    found = defaultdict(list)
    for epoch, text, length_s in select(address, "SELECT epoch, message, end_s - start_s FROM records"):
        found[epoch].append(json.loads(text) | {"length_s": length_s})
    return found


def _figures(record, kind, direction):
    """The count and the total."""
    line = record["lines"]["middle"]
    counts = line["cyclists"] if kind == "cyclists" else line
    return counts[direction], counts[f"total_{direction}"]


def _sums(records):
    return [sum(_figures(record, *kind)[0] for record in records) for kind in KINDS]


def _lacking(address, held):
    stored = _stored(address)
    return [
        (address, run.epoch, sums, least)
        for run, crossings in held.items()
        for sums, least in [(_sums(stored[run.epoch]), first_crossings(crossings))]
        if any(found < wanted for found, wanted in zip(sums, least, strict=True))
    ]


def _check(address, runs):
    """Nothing is there twice or at another site, and nothing is missing in silence. Returns the crossings stored."""
    stored, by_site = _stored(address), defaultdict(Counter)
    assert stored.keys() <= {run.epoch for run in runs} and len({run.epoch for run in runs}) == len(runs)
    gaps = select(address, "SELECT epoch, seq, seq_last FROM gaps")
    listed = {(epoch, seq) for epoch, first, last in gaps for seq in range(first, last + 1)}
    for run in runs:
        records = stored[run.epoch]
        for kind, found, most in zip(KINDS, _sums(records), first_crossings(run.progress[0]), strict=True):
            assert found <= most, f"{run.epoch} has {found} {kind} of {most}"
            spans = sorted((total - n, total) for n, total in (_figures(one, *kind) for one in records) if n)
            assert all(one[1] <= other[0] for one, other in pairwise(spans)), f"{run.epoch} has {kind} twice"
            by_site[run.site][kind] += found
        for record in records:  # a step of the clock takes a second in which nobody crosses
            assert record["observed"] * record["length_s"] < sum(_sums([record])) + 2.1, record
        seqs = {seq for one in records for seq in range(one["seq"], one.get("seq_last", one["seq"]) + 1)}
        assert {(run.epoch, seq) for seq in range(1, max(seqs, default=0)) if seq not in seqs} <= listed
    in_view = defaultdict(Counter)
    query = "SELECT site, direction, sum(people), sum(cyclists) FROM flows_15min GROUP BY site, direction"
    for site, direction, people, cyclists in select(address, query):
        in_view[site].update({("people", direction): people, ("cyclists", direction): cyclists})
    assert all(in_view[site] == by_site[site] for site in {*in_view, *by_site}), (in_view, by_site)
    for table in ("conflicts", "set_aside"):
        assert not (rows := select(address, f"SELECT * FROM {table}")), rows
    return sum(sums.total() for sums in by_site.values())


def run_with_faults(folder, postgres, faults, seed):
    """Return how many of each fault there were, and the crossings that were counted and stored."""
    rng = random.Random(seed)
    sequence = [fault for _ in range(0, faults, len(FAULTS)) for fault in rng.sample(FAULTS, len(FAULTS))][:faults]
    with ExitStack() as stack:
        fleet = Fleet(folder, [str(folder / "footfall.sqlite"), postgres.new_database()], rng, stack)
        for fault in sequence:
            fleet.suffer(fault)
        return Counter(sequence), *fleet.mend_and_check()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1, help="of the first fleet; each further one has the next")
    options = parser.parse_args()
    made, counted, stored = Counter(), 0, 0
    with Postgres() as postgres:
        for seed, done in enumerate(range(0, options.faults, FAULTS_IN_A_FLEET), options.seed):
            folder = Path(tempfile.mkdtemp(prefix="faults-"))
            print(f"Seed {seed}. If it fails, its logs stay in {folder}.", flush=True)
            found = run_with_faults(folder, postgres, min(FAULTS_IN_A_FLEET, options.faults - done), seed)
            made, counted, stored = made + found[0], counted + found[1], stored + found[2]
            shutil.rmtree(folder)
    print(f"{made.total()} faults passed: {dict(made)}.")
    print(f"Of {counted} crossings, {stored} are stored. Power cuts, restores and truncations cost the rest.")


if __name__ == "__main__":
    main()
