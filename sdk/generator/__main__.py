"""Writes both SDKs' types and methods from the OpenAPI document. With --check, fails if they are out of date."""

import json
import sys
from pathlib import Path

import python
import typescript
from document import Document

SDK = Path(__file__).parent.parent

document = Document(json.loads((SDK.parent / "docs/openapi.json").read_text()))
files = {
    "python/contextgraph_sdk/models.py": python.models(document),
    "python/contextgraph_sdk/_methods.py": python.methods(document, is_async=False),
    "python/contextgraph_sdk/_async_methods.py": python.methods(document, is_async=True),
    "typescript/src/models.ts": typescript.models(document),
    "typescript/src/methods.ts": typescript.methods(document),
}
for name, text in files.items():
    if "--check" not in sys.argv:
        (SDK / name).write_text(text)
    elif (SDK / name).read_text() != text:
        sys.exit(f"sdk/{name} has drifted from docs/openapi.json; run `python3 sdk/generator`")
