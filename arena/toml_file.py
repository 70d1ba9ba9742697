"""Reads a TOML file into a Struct, with errors that name the file, the key and what is allowed."""

import json
import re
import tomllib
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from arena.errors import BadInput
from arena.text import printable, shortened, suggestion

MAX_TOML_BYTES = 1 << 20
_MAX_NESTING = 16
_MAX_ITEMS = 20_000
_MAX_WORD = 1000
# A string need not be closed to match, so that the search never goes back over the text.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]+|\\.|"(?!""))*"{0,5}'
    r"|'''(?:[^']+|'(?!''))*'{0,5}"
    r'|"(?:[^"\\\n]+|\\.)*"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*",
    re.DOTALL,
)

S = TypeVar("S", bound=Struct)

_NO_NUL = r"^[^\x00]*\Z"
Text = Annotated[str, Meta(min_length=1, max_length=4096, pattern=_NO_NUL, description="some text in quotes")]
Words = Annotated[
    tuple[Annotated[str, Meta(max_length=4096, pattern=_NO_NUL)], ...],
    Meta(max_length=256, description='a list of up to 256 strings, such as ["--depth", "3"]'),
]


def whole(least: int, most: int) -> Meta:
    return Meta(ge=least, le=most, description=f"a whole number from {least:,} to {most:,}")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return parse_toml(file.read(MAX_TOML_BYTES + 1), str(path))
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise BadInput(f"{path}: this should be a config, but cannot be read: {error.strerror}") from None


def parse_toml(content: bytes, source: str) -> dict[str, Any]:
    if len(content) > MAX_TOML_BYTES:
        raise BadInput(f"{source}: it is larger than the limit of 1 MiB")
    try:
        text = content.decode("utf-8-sig")
        _check_shape(text, source)
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise BadInput(f"{source}: it is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except ValueError as error:
        cause = shortened(str(error), 300)
        raise BadInput(f"{source}: it is not valid TOML: {cause}{_line_at(error, content)}") from None


def _check_shape(text: str, source: str) -> None:
    """Refuses text that would cost tomllib too much, as a dotted key does by the square of its length."""
    bare = _STRING_OR_COMMENT.sub("", text)
    if any(key.count(".") >= _MAX_NESTING for key in re.split(r"[=,\n]", bare)):
        raise BadInput(f"{source}: it has a dotted key of more parts than the limit of {_MAX_NESTING}")
    if sum(map(bare.count, "=.[{")) > _MAX_ITEMS:
        raise BadInput(f"{source}: it has more keys, lists and tables than the limit of {_MAX_ITEMS:,}")
    depths = accumulate(1 if mark in "[{" else -1 for mark in re.findall(r"[\[\]{}]", bare))
    if max(depths, default=0) > _MAX_NESTING:
        raise BadInput(f"{source}: its lists or tables are nested deeper than the limit of {_MAX_NESTING}")
    if any(len(word) > _MAX_WORD for word in re.findall(r"\w+", bare)):
        raise BadInput(
            f"{source}: it has a key or a number longer than the limit of {_MAX_WORD:,} characters"
        )


def _line_at(error: Exception, content: bytes) -> str:
    """Quotes the faulty line as a Python string, which reveals a no-break space or a carriage return."""
    found = re.search(r"\(at line (\d+), column \d+\)$", str(error))
    if not found:
        return ""
    line = content.decode("utf-8-sig").split("\n")[int(found[1]) - 1].removesuffix("\r")
    return f": {shortened(repr(line), 120)}"


def convert(values: Mapping[str, Any], kind: type[S], where: str) -> S:
    """Checks a table and makes a Struct of it. `where` goes before a key in a message."""
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    for key in values:
        if key not in fields:
            raise BadInput(
                f"{where}{printable(shortened(key))} is not a known key{suggestion(key, fields)}. "
                f"The keys are: {', '.join(fields)}."
            )
    converted = {}
    for key, field in fields.items():
        if key in values:
            converted[field.name] = _convert_value(values[key], field.type, where + key)
        elif field.required:
            raise BadInput(f"{where}{key} is missing. It must be {_allowed(field.type)}.")
    return kind(**converted)


def _convert_value(value: Any, kind: Any, name: str) -> Any:
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    is_choice = choices and isinstance(value, str)
    try:
        return msgspec.convert(
            "-".join(value.lower().replace("_", " ").split()) if is_choice else value, kind
        )
    except msgspec.ValidationError:
        hint = suggestion(value, choices) if is_choice else ""
        shown = str(value).lower() if isinstance(value, bool) else str(value)
        shown = repr(value) if isinstance(value, str) else shown
        raise BadInput(f"{name} must be {_allowed(kind)}, not {shortened(shown)}{hint}") from None


def _allowed(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(f'"{choice}"' for choice in get_args(kind))
    if get_origin(kind) is Annotated:
        return str(kind.__metadata__[0].description)
    return _allowed(get_args(kind)[0])  # The value is optional, and this is its type when it is given.


def assignments(values: Mapping[str, object]) -> list[str]:
    """Writes a line of TOML for each value that is not None."""
    return [f"{_key(key)} = {_value(value)}" for key, value in values.items() if value is not None]


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _value(key)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(assignments(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False)  # TOML writes text, numbers and booleans as JSON does.
