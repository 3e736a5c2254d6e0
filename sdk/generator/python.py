"""Writes the Python SDK's types and methods."""

import json
import keyword
import re

import names
from document import NOTICE, Document, Field, Method, Schema, class_name, first_sentence, name_of

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
ACTORS = ("agent_id", "requester_agent_id", "reviewer_agent_id")
# For each kind of method, what sends it and what it returns.
SENDERS = {"value": "_send", "pages": "_collect", "events": "_events", "lines": "_lines"}


class Types:
    def __init__(self, document: Document, prefix: str) -> None:
        self.document, self.prefix = document, prefix
        self.unnamed: dict[str, Schema] = {}

    def of(self, schema: Schema, name: str) -> str:
        """`name` is for an object that has none."""
        if "$ref" in schema:
            return self.prefix + class_name(name_of(schema))
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return " | ".join(dict.fromkeys(self.of(it, f"{name}{at}") for at, it in enumerate(choices)))
        if "enum" in schema:
            return f"Literal{json.dumps(schema['enum'])}"
        kind = schema.get("type", "object" if "allOf" in schema else "")
        if isinstance(kind, list):
            return " | ".join(self.of({**schema, "type": it}, name) for it in kind)
        if kind == "array":
            return f"list[{self.of(schema.get('items') or {}, name + 'Item')}]"
        if kind == "object" and self.document.fields(schema):
            self.unnamed[name] = schema
            return self.prefix + name
        if kind == "object":
            values = schema.get("additionalProperties")
            return f"dict[str, {self.of(values if isinstance(values, dict) else {}, name + 'Value')}]"
        return SCALARS.get(kind, "Any")

    def of_field(self, method: Method, field: Field) -> str:
        if field.place == "upload":
            return "bytes | str | Iterable[str]"
        kind = self.of(field.schema, class_name(method.name) + class_name(argument(field)))
        return kind if field.is_required or kind.endswith("None") else f"{kind} | None"

    def of_reply(self, method: Method) -> str:
        return "None" if method.reply is None else self.of(method.reply, class_name(method.name) + "Reply")


def models(document: Document) -> str:
    types, classes, aliases = Types(document, ""), {}, []
    for method in document.methods:
        types.of_reply(method)
        for field in method.fields:
            types.of_field(method, field)
    for name, schema in document.schemas.items():
        if (kind := types.of(schema, class_name(name))) != class_name(name):
            aliases.append(f"{class_name(name)}: TypeAlias = {kind}\n")
    while pending := [it for it in types.unnamed if it not in classes]:
        classes.update({name: _class(types, name, types.unnamed[name]) for name in pending})
    head = f'"""The shapes of requests and replies.\n\n{NOTICE}\n"""\n\n'
    head += "from typing import Any, Literal, NotRequired, TypeAlias, TypedDict\n\n"
    # An alias must follow all that it names, and only unions and containers name other aliases.
    aliases.sort(key=lambda it: any(sign in it for sign in ("|", "list[", "dict[")))
    return head + "".join(f"\n{classes[name]}\n" for name in sorted(classes)) + "\n" + "".join(aliases)


def _class(types: Types, name: str, schema: Schema) -> str:
    kinds = {}
    for field in types.document.fields(schema):
        kind = types.of(field.schema, name + class_name(re.sub(r"\W", "", field.name)))
        kind = kind if kind in SCALARS.values() else repr(kind)
        kinds[field.name] = kind if field.is_required else f"NotRequired[{kind}]"
    if any(keyword.iskeyword(it) or not it.isidentifier() for it in kinds):
        return f"{name} = TypedDict({name!r}, {{{', '.join(f'{key!r}: {it}' for key, it in kinds.items())}}})\n"
    about = f'    """{first_sentence(schema)} """\n\n'.replace('. """', '."""') if first_sentence(schema) else ""
    return f"class {name}(TypedDict):\n{about}" + "".join(f"    {key}: {it}\n" for key, it in kinds.items())


def argument(field: Field) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", field.name).lower()
    return f"{name}_" if keyword.iskeyword(name) else name


def positional(method: Method) -> list[str]:
    if method.name in names.POSITIONAL:
        return names.POSITIONAL[method.name].split()
    owner = re.search(r"([\w-]+)/{id}", method.path)
    id_name = names.PATH_IDS.get(owner[1], owner[1].removesuffix("s") + "_id") if owner else ""
    ids = [f"{id_name if it == 'id' else it}>{it}" for it in method.path_ids]
    return ["agent_id"] * (method.key == "agent") + ids + [argument(it) for it in method.fields if it.is_required]


def _signature(types: Types, method: Method) -> tuple[list[str], str]:
    """The parameters, and the `Call` that they make."""
    fields, parameters, ids, actor = {argument(it): it for it in method.fields}, ["self"], {}, "None"

    def declare(name: str, default: str = "") -> str:
        field = fields.pop(name)
        return f"{name}: {types.of_field(method, field)}" + ("" if field.is_required else f" = {default or None}")

    for word in positional(method):
        name, _, fills = word.partition(">")
        if fills:
            ids[fills], actor = name, name if method.name in names.ON_ITSELF else actor
            parameters.append(f"{name}: str")
        elif name in ACTORS:
            actor = name
            parameters.append(f"{name}: str" if len(parameters) == 1 else f"{name}: str | None = None")
        else:
            parameters.append(declare(*name.split("=")))
    by_name = [declare(it) for it in list(fields)]
    if actor == "None" and method.key == "agent":
        actor = "requester_agent_id"
        by_name.append("requester_agent_id: str | None = None")

    def entries(place: str) -> list[str]:
        return [f"{it.name!r}: {argument(it)}" for it in method.fields if it.place == place]

    body = entries("body") + [f"{name!r}: {it}" for name, it in method.fixed.items()]
    body += [f"'agent_id': {actor}"] * method.names_its_agent
    maps = {
        "ids": [f"{key!r}: {it}" for key, it in ids.items()],
        "query": entries("query"),
        "headers": entries("header"),
    }
    call = [repr(method.operation), repr(method.verb), repr(method.path), repr(method.key), actor]
    call += [f"{name}={{{', '.join(items)}}}" for name, items in maps.items() if items]
    call += [f"body={{{', '.join(body)}}}"] * method.has_body + ["is_repeatable=True"] * method.is_repeatable
    call += ["may_be_text=True"] * method.may_be_text + ["has_no_reply=True"] * (method.reply is None)
    call += [f"{it.name}={it.name}" for it in method.fields if it.place in ("option", "upload")]
    return parameters + (["*", *by_name] if by_name else []), f"Call({', '.join(call)})"


def methods(document: Document, *, is_async: bool) -> str:
    types, base = Types(document, "models."), "AsyncDriver" if is_async else "Driver"
    iterator, wait = ("AsyncIterator", "await ") if is_async else ("Iterator", "")
    text = f'"""A method for each route.\n\n{NOTICE}\n"""\n\nfrom __future__ import annotations\n\n'
    text += f"from collections.abc import {', '.join(sorted([iterator, 'Iterable']))}\nfrom typing import Any, Literal, cast\n\n"
    text += (
        f"from . import models\nfrom ._call import Call\nfrom ._drivers import {base}\nfrom ._events import Event\n\n\n"
    )
    text += f"class {'Async' * is_async}Methods({base}):"
    for method in document.methods:
        (parameters, call), reply = _signature(types, method), types.of_reply(method)
        sender = "_send" if method.kind == "pages" and not reply.startswith("list[") else SENDERS[method.kind]
        sent = f"self.{sender}({call})"
        if method.kind in ("events", "lines"):
            forms = [("def", method.name, f"{iterator}[{'Event' if method.kind == 'events' else 'str'}]", sent)]
        else:
            forms = [("async " * is_async + "def", method.name, reply, f"cast({reply!r}, {wait}{sent})")]
        if sender == "_collect":
            name = "iter_" + method.name.removeprefix("list_")
            forms.append(("def", name, iterator + reply.removeprefix("list"), f"self._items({call})"))
        for word, name, returns, result in forms:
            own = [re.sub(r"= \d+$", "= None", it) for it in parameters] if name.startswith("iter_") else parameters
            text += f"\n    {word} {name}({', '.join(own)}) -> {returns}:\n"
            text += f'        """{method.summary}. `{method.verb} {method.path}`"""\n        return {result}\n'
    return text
