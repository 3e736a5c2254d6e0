"""Reads the OpenAPI document into the methods that both SDKs have."""

import re
from dataclasses import dataclass, replace
from typing import Any

import names

Schema = dict[str, Any]

NOTICE = "Generated from docs/openapi.json by `python3 sdk/generator`. Do not edit."
JSON = "application/json"
TEXT: Schema = {"type": "string"}


@dataclass(frozen=True)
class Field:
    name: str
    schema: Schema
    is_required: bool
    place: str = "body"


@dataclass(frozen=True)
class Method:
    name: str
    operation: str
    verb: str
    path: str
    summary: str
    path_ids: list[str]
    fields: list[Field]
    fixed: dict[str, bool]
    """Body fields that the caller does not choose."""
    reply: Schema | None
    kind: str
    """`value`, `pages`, `events` or `lines`."""
    key: str
    """Whose key it takes: `agent`, `admin` or `none`."""
    names_its_agent: bool
    has_body: bool

    @property
    def may_be_text(self) -> bool:
        return self.reply in (TEXT, {})

    @property
    def is_repeatable(self) -> bool:
        return self.verb == "GET" or self.operation in names.REPEATABLE


def ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def name_of(schema: Schema) -> str:
    return str(schema["$ref"]).rpartition("/")[2]


def class_name(name: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in name.split("_"))


def first_sentence(schema: Schema) -> str:
    return " ".join(re.split(r"(?<=\.)\s", schema.get("description", ""))[0].split())


class Document:
    def __init__(self, document: Schema) -> None:
        self.schemas: dict[str, Schema] = document["components"]["schemas"]
        self.methods = [
            method
            for path, verbs in document["paths"].items()
            for verb, operation in verbs.items()
            if operation["operationId"] not in names.BETWEEN_PEERS
            for method in _variants(self._method(path, verb.upper(), operation))
        ]

    def fields(self, schema: Schema) -> list[Field]:
        if "$ref" in schema:
            return self.fields(self.schemas[name_of(schema)])
        required = schema.get("required", [])
        own = [Field(name, it, name in required) for name, it in schema.get("properties", {}).items()]
        return list({it.name: it for part in schema.get("allOf", []) for it in self.fields(part)}.values()) + own

    def _method(self, path: str, verb: str, operation: Schema) -> Method:
        name, bodies = operation["operationId"], operation.get("requestBody", {}).get("content", {})
        fields = self.fields(bodies[JSON]["schema"]) if JSON in bodies else []
        if bodies and JSON not in bodies:
            fields.append(Field("content", TEXT, is_required=True, place="upload"))
        for it in operation.get("parameters", []):
            if it["in"] != "path":
                fields.append(Field(it["name"], it["schema"], it.get("required", False), it["in"]))
        replies = next(it for status, it in operation["responses"].items() if status < "300").get("content", {})
        left_out = {"cursor", "PAYMENT-SIGNATURE"} | ({"format"} if "text/csv" in replies else set())
        names_its_agent = any(it.name == "agent_id" and it.place == "body" for it in fields) and name in names.SIGNED
        left_out |= {"agent_id"} if names_its_agent else set()
        left_out |= {"reviewer_agent_id"}
        kind = "pages" if any(it.name == "cursor" for it in fields) else "value"
        reply = replies.get(JSON, {"schema": TEXT})["schema"] if replies else None
        if "text/event-stream" in replies:
            kind = "events"
        elif "application/jsonl" in replies:
            kind = "lines"
        elif len(replies) > 1 and "text/csv" not in replies:
            reply = {}
        schemes = {scheme for choice in operation.get("security", [{"agent_key": []}]) for scheme in choice}
        if name in names.APPROVING:
            fields.append(Field("as_operator", {"type": "boolean"}, is_required=False, place="option"))
        if name in names.PAYABLE:
            fields.append(Field("payment_token", TEXT, is_required=False, place="option"))
        return Method(
            name=names.RENAMED.get(name) or name,
            operation=name,
            verb=verb,
            path=path,
            summary=operation["summary"],
            path_ids=re.findall(r"{(\w+)}", path),
            fields=[it for it in fields if it.name not in left_out],
            fixed={},
            reply=reply,
            kind=kind,
            key="admin" if "admin_key" in schemes and name != "console_link" else "agent" if schemes else "none",
            names_its_agent=names_its_agent,
            has_body=JSON in bodies,
        )


def _variants(method: Method) -> list[Method]:
    """A field that changes the reply's shape makes two methods, so that each has one type."""
    if method.operation != "recall":
        return [method]
    fields = [it for it in method.fields if it.name not in ("include_offers", "decision_limit")]
    hits, offers = ({"type": "array", "items": ref(it)} for it in ("Hit", "Offer"))
    both = {"type": "object", "required": ["hits", "offers"], "properties": {"hits": hits, "offers": offers}}
    return [
        replace(method, fields=fields, reply=hits),
        replace(method, name="recall_with_offers", fields=fields, fixed={"include_offers": True}, reply=both),
    ]
