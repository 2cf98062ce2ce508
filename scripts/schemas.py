"""Writes the JSON Schema of each message to docs/schemas."""

import json
from pathlib import Path

from footfall.link.messages import json_schemas

if __name__ == "__main__":
    for name, schema in json_schemas().items():
        Path(__file__).parents[1].joinpath("docs/schemas", name).write_text(json.dumps(schema, indent=2) + "\n")
