"""JSON files, with errors that name the line."""

import json
from pathlib import Path
from typing import Any

from touchline.core.domain.errors import InputError
from touchline.core.formats.text import read_text


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(path, f"this is not valid JSON: {error.msg.lower()}.", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise InputError(path, "this JSON is nested too deeply, or holds an absurdly long number.") from error
