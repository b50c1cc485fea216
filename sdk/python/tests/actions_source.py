"""Writes a typed method for each action in the gateway's OpenAPI document."""

import keyword

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}

MODULE = '''
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, cast

from . import types
from ._wrappers import blocking


class AsyncActions:
    """A session's actions and queries. Only with `client`, which names a person's editor, do they ask questions."""

    def __init__(self, call: Callable[[str, Mapping[str, object], str | None], Awaitable[Any]]) -> None:
        self._call = call

{methods}

class Actions:
    """Each method is the async one of the same name, run to its end."""

    def __init__(self, inner: AsyncActions) -> None:
        self._inner = inner

{wrappers}
'''


def identifier(name):
    return f"{name}_" if keyword.iskeyword(name) else name


def annotation(schema):
    match schema:
        case {"$ref": path}:
            return f"types.{path.split('/')[-1]}"
        case {"enum": values}:
            return f"Literal{values}"
        case {"anyOf": variants}:
            return " | ".join(map(annotation, variants))
        case {"items": items}:
            return f"list[{annotation(items)}]"
        case {"additionalProperties": values}:
            return f"dict[str, {annotation(values)}]"
    return SCALARS.get(schema.get("type"), "Any")


def parameter(name, args):
    default = "" if name in args["required"] else " | None = None"
    return f"{identifier(name)}: {annotation(args['properties'][name])}{default}"


def docstring(summary, fields):
    notes = [f"{identifier(name)}: {field['description']}" for name, field in fields.items() if "description" in field]
    text = "\n        ".join([summary, "", *notes, ""]) if notes else summary
    return '"""' + text.replace("\\", "\\\\").replace('"', '\\"') + '"""'


def method(name, operation):
    args, answer = (
        part["content"]["application/json"]["schema"]
        for part in (operation["requestBody"], operation["responses"]["200"])
    )
    fields = args["properties"]
    parameters = ", ".join(["self", "*", *(parameter(each, args) for each in fields), "client: str | None = None"])
    given = ", ".join(f"{each!r}: {identifier(each)}" for each in fields)
    body, returns = f"await self._call({name!r}, {{{given}}}, client)", "None"
    if "result" in answer["properties"]:
        returns = annotation(answer["properties"]["result"]) + ("" if answer["required"] else " | None")
        body = f"return cast({returns}, {body})"
    return f"""
    async def {identifier(name)}({parameters}) -> {returns}:
        {docstring(operation["summary"], fields)}
        {body}
"""


def actions_source(document):
    posts = {path: methods.get("post", {}) for path, methods in document["paths"].items()}
    actions = {path.split("/")[-1]: post for path, post in posts.items() if "actions" in post.get("tags", [])}
    return MODULE.format(
        methods="".join(method(*action) for action in actions.items()),
        wrappers="\n".join(f"    {name} = blocking(AsyncActions.{name})" for name in map(identifier, actions)),
    )
