"""Runs the `cg` that the wheel carries."""

import json
import os
import subprocess
from contextlib import suppress
from importlib import metadata
from typing import Any

from .exceptions import ContextGraphConnectionError, ContextGraphSDKError


def _program() -> str:
    # A virtual environment that is not activated is not on PATH.
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("contextgraph-sdk") or []:
            if file.name == "cg":
                return str(file.locate())
    return "cg"


def run(
    arguments: list[str], env: dict[str, str], failure: type[ContextGraphSDKError], timeout: float | None = None
) -> Any:
    command = [_program(), "--json", *arguments]
    try:
        done = subprocess.run(
            command, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, check=False, timeout=timeout
        )
    except subprocess.TimeoutExpired as error:
        raise ContextGraphConnectionError(f"no answer from {env.get('CG_SERVER_URL')}: timed out") from error
    except OSError as error:
        raise failure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise failure(done.stderr.decode(errors="replace").rpartition("error: ")[2].strip())
    return json.loads(done.stdout)
