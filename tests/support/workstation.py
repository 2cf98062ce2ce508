"""`footfall-tools`, run in this process."""

from typer.testing import CliRunner

from footfall_tools.cli import app


def tools(*arguments, exit_code=0):
    """Returns what it printed. A FootfallError is raised, with that as its `printed`."""
    result = CliRunner().invoke(app, list(map(str, arguments)))
    if result.exception and not isinstance(result.exception, SystemExit):
        result.exception.printed = result.stdout
        raise result.exception
    assert result.exit_code == exit_code, result.output
    return result.stdout
