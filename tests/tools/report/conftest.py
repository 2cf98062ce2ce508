import csv

import pytest
from typer.testing import CliRunner

from footfall_tools.cli import app


@pytest.fixture
def report(tmp_path, address):
    def run(*options, zone="UTC"):
        page, table = tmp_path / "flows.html", tmp_path / "flows.csv"
        command = ["report", str(page), str(table), "--database", address, "--timezone", zone, *options]
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
        with table.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file)), page.read_text("utf-8")

    return run
