"""Writes the TypeScript SDK's types and methods."""

import json

from document import NOTICE, Document, Field, Method, Schema, class_name, name_of

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}
SENDERS = {"value": "send", "pages": "collect", "events": "events", "lines": "lines"}


def type_of(document: Document, schema: Schema, prefix: str, indent: str = "") -> str:
    def inner(schema: Schema) -> str:
        return type_of(document, schema, prefix, indent)

    if "$ref" in schema:
        return prefix + class_name(name_of(schema))
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        return " | ".join(dict.fromkeys(map(inner, choices)))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    kind = schema.get("type", "object" if "allOf" in schema else "")
    if isinstance(kind, list):
        return " | ".join(inner({**schema, "type": it}) for it in kind)
    if kind == "array":
        return f"Array<{inner(schema.get('items') or {})}>"
    if kind != "object":
        return SCALARS.get(kind, "unknown")
    values, fields = schema.get("additionalProperties"), document.fields(schema)
    others = f"Record<string, {inner(values if isinstance(values, dict) else {})}>"
    return others if not fields else _object(document, fields, prefix, indent) + f" & {others}" * (values == {})


def _object(document: Document, fields: list[Field], prefix: str, indent: str) -> str:
    lines = []
    for field in fields:
        if about := " ".join(field.schema.get("description", "").split()):
            lines.append(f"/** {about.replace('*/', '* /')} */")
        kind = "BodyInit" if field.place == "upload" else type_of(document, field.schema, prefix, indent + "  ")
        name = _key(field)
        lines.append(f"{name if name.isidentifier() else json.dumps(name)}{'' if field.is_required else '?'}: {kind};")
    return "{\n" + "".join(f"{indent}  {it}\n" for it in lines) + indent + "}"


def _key(field: Field) -> str:
    return field.name.lower().replace("-", "_") if field.place == "header" else field.name


def models(document: Document) -> str:
    types = (
        f"export type {class_name(name)} = {type_of(document, it, '')};\n" for name, it in document.schemas.items()
    )
    return f"// {NOTICE}\n\n" + "\n".join(types)


def _camel(name: str) -> str:
    return name[0] + class_name(name)[1:]


def _route(method: Method) -> str:
    route: Schema = {"verb": method.verb, "path": method.path, "key": method.key}
    route |= {place: [it.name for it in method.fields if it.place == place] for place in ("query", "header")}
    route |= {"body": method.has_body and method.fixed, "isRepeatable": method.is_repeatable}
    route |= {"mayBeText": method.may_be_text, "hasNoReply": method.reply is None}
    return json.dumps({name: it for name, it in route.items() if it is not False and it != []})


def methods(document: Document) -> str:
    inputs, text = "", "export class Methods extends Transport {"
    for method in document.methods:
        parameters, given = [f"{it}: string" for it in method.path_ids], "{}"
        if method.fields:
            given, kind = "input", class_name(method.name) + "Input"
            inputs += f"export interface {kind} {_object(document, method.fields, 'models.', '')}\n\n"
            parameters.append(f"input: {kind}" + " = {}" * all(not it.is_required for it in method.fields))
        reply = "void" if method.reply is None else type_of(document, method.reply, "models.", "  ")
        sender = "send" if method.kind == "pages" and not reply.startswith("Array<") else SENDERS[method.kind]
        returns = {"events": "AsyncGenerator<StreamedEvent>", "lines": "AsyncGenerator<string>"}
        forms = [(method.name, returns.get(sender, f"Promise<{reply}>"), sender)]
        if sender == "collect":
            name = "iter_" + method.name.removeprefix("list_")
            forms.append((name, "AsyncGenerator" + reply.removeprefix("Array"), "items"))
        for name, kind, sender in forms:
            call = f"{{ route: {_route(method)}, ids: [{', '.join(method.path_ids)}], input: {given}, signal }}"
            text += f"\n  /** {method.summary}. `{method.verb} {method.path}` */\n"
            text += f"  {_camel(name)}({', '.join([*parameters, 'signal?: AbortSignal'])}): {kind} {{\n"
            text += f"    return this.{sender}({call});\n  }}\n"
    imports = (
        'import type * as models from "./models.js";\nimport { type StreamedEvent, Transport } from "./transport.js";\n'
    )
    return f"// {NOTICE}\n\n{imports}\n{inputs}{text}}}\n"
