"""What a reply is held to: a JSON Schema, or a type that pydantic makes one of."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from typing_extensions import TypeVar

Output = TypeVar("Output", default=Any)
Parse = Callable[[Any], Any]


def schema_and_parser(schema: type[Any] | Mapping[str, Any] | None) -> tuple[Mapping[str, Any] | None, Parse | None]:
    if schema is None or isinstance(schema, Mapping):
        return schema, None
    # It takes a while to import.
    from pydantic import TypeAdapter

    adapter = TypeAdapter(schema)
    # As JSON, since a strict model takes an enum or a date from a string only there.
    return adapter.json_schema(), lambda output: adapter.validate_json(json.dumps(output))
