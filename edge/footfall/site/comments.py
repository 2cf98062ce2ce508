"""Takes the comments and blank lines out of TOML, and puts them back after an edit.

tomlkit keeps most comments by itself. But it drops those in whatever is replaced, and it takes the comment above a
section for the end of the section before.
"""

import difflib
import re
from itertools import pairwise, zip_longest
from typing import NamedTuple

STRING = r"""\"{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'"""
STATEMENT = re.compile(rf"((?:{STRING}|[^#\n])*)([^\n]*)\n", re.DOTALL)  # one line, or more within a string


class Row(NamedTuple):
    above: str
    code: str
    beside: str


class Comments:
    def __init__(self, text: str) -> None:
        self._rows, self._below = _split(text)
        self.bare = "".join(f"{row.code}\n" for row in self._rows)

    def put_into(self, edited: str) -> str:
        """Each comment goes back to its line, or where that line was."""
        codes, text = [row.code for row in _split(edited)[0]], ""
        changes = difflib.SequenceMatcher(None, _keys([row.code for row in self._rows]), _keys(codes), autojunk=False)
        for _, start, end, new_start, new_end in changes.get_opcodes():
            for row, code in zip_longest(self._rows[start:end], codes[new_start:new_end]):
                if code is None:
                    text += row.above * ("#" in row.above) + f"{row.beside.strip()}\n" * ("#" in row.beside)
                elif row is None or (row.code != code and "#" not in row.above):
                    text += "\n" * (code.startswith("[") and bool(text)) + f"{code}{row.beside if row else ''}\n"
                else:
                    text += f"{row.above}{code}{row.beside}\n"
        return text + self._below


def _keys(codes: list[str]) -> list[str]:
    """The headers in a list of tables are all alike, so each is known by the line below it."""
    return [code + below * code.startswith("[[") for code, below in pairwise([*codes, ""])]


def _split(text: str) -> tuple[list[Row], str]:
    rows, above = [], ""
    for code, comment in STATEMENT.findall(text.removesuffix("\n") + "\n" if text else ""):
        if code.strip():
            rows.append(Row(above, code.rstrip(), code[len(code.rstrip()) :] + comment))
            above = ""
        else:
            above += f"{code}{comment}\n"
    return rows, above
