"""Finds the bots that a config lists: names, paths, patterns and house bots."""

import glob
import os.path
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import Struct

from arena.errors import BadInput
from arena.shipped import house_bots
from arena.text import printable, shortened, suggestion
from arena.tournament.config import MAX_BOTS, Config
from arena.tournament.settings import Text, Words, convert
from arena.tournament.snapshot import Recipe, Snapshot, check_size, is_left_out, take_snapshot
from arena.tournament.upload import is_zip, upload_snapshot

MAX_NAME = 100
_BUILTIN = "builtin:"


class _BotKeys(Struct):
    path: Text
    name: Text | None = None
    args: Words = ()
    command: Words = ()
    build: Words = ()


@dataclass(frozen=True)
class Source:
    name: str
    path: Path
    recipe: Recipe
    private: tuple[Path, ...] = ()
    required: bool = True
    """If it does not build or start, whether the run stops or goes on without it."""

    def snapshot(self) -> Snapshot:
        if is_zip(self.path.name) and self.path.is_file() and os.access(self.path, os.R_OK):
            check_size(self.path, 1, self.path.stat().st_size)
            return upload_snapshot(self.name, self.path.name, self.path.read_bytes(), self.recipe)
        return take_snapshot(self.name, self.path, self.recipe, self.private)


def clean_name(name: str) -> str:
    """The one form in which a bot's name is stored and compared."""
    name = printable(unicodedata.normalize("NFC", name).strip())
    if not 0 < len(name) <= MAX_NAME:
        raise BadInput(f"a bot's name must have 1 to {MAX_NAME} characters, unlike {shortened(repr(name))}")
    return name


def known_name(typed: str, names: Collection[str], flag: str) -> str:
    if clean_name(typed) not in names:
        raise BadInput(f"{flag}: there is no bot named {typed}{suggestion(typed, names)}")
    return clean_name(typed)


def find_bot(text: str, folder: Path = Path(), private: tuple[Path, ...] = ()) -> Source:
    """One bot, given as a path from `folder` or as `builtin:NAME`."""
    if text.lower().startswith(_BUILTIN):
        name, known = text[len(_BUILTIN) :].strip().lower(), house_bots()
        if name not in known:
            choices = ", ".join(_BUILTIN + each for each in known)
            raise BadInput(f"there is no {text}{suggestion(name, known)}. The house bots are: {choices}.")
        return Source(name, known[name], Recipe())
    path = folder / os.path.expanduser(text)  # noqa: PTH111 (Path raises for an unknown user)
    if not os.path.exists(path):  # noqa: PTH110 (Path raises for a name that is too long)
        scripts = [text + suffix for suffix in (".py", ".js") if os.access(f"{path}{suffix}", os.F_OK)]
        meant = scripts or ([_BUILTIN + text] if text in house_bots() else [])
        hint = f" (did you mean {meant[0]}?)" if meant else ""
        raise BadInput(f"there is no file or folder {shortened(str(path), 300)}{hint}")
    return _source_at(path, private)


def listed_bots(config: Config) -> list[Source]:
    sources: dict[str, Source] = {}
    for number, item in enumerate(config.bots, start=1):
        where = f"{config.path}: bots, item {number}: "
        keys = convert({"path": item} if isinstance(item, str) else item, _BotKeys, where)
        try:
            for source in _expand(keys, config):
                _add(sources, source)
        except BadInput as error:
            raise BadInput(f"{where}{error}") from None
    return list(sources.values())


def _expand(keys: _BotKeys, config: Config) -> Iterator[Source]:
    folder, private = config.path.parent, config.private_paths()
    recipe = Recipe(keys.command, keys.build, keys.args)
    if not any(char in keys.path for char in "*?[") or os.path.exists(folder / keys.path):  # noqa: PTH110
        source = find_bot(keys.path, folder, private)
        yield replace(source, name=clean_name(keys.name or source.name), recipe=recipe)
        return
    if keys.name:
        raise BadInput(f"name cannot go with the pattern {keys.path}, whose bots are named after their files")
    pattern = os.path.expanduser(keys.path)  # noqa: PTH111
    matches = (folder / match for match in sorted(glob.glob(pattern, root_dir=folder, recursive=True)))  # noqa: PTH207
    paths = [path for path in matches if not is_left_out(path.absolute(), private)]
    if not paths:
        raise BadInput(f"nothing matches the pattern {keys.path} in {folder.resolve()}")
    for path in paths:
        yield replace(_source_at(path, private), recipe=recipe, required=False)


def _source_at(path: Path, private: tuple[Path, ...]) -> Source:
    name = Path(os.path.abspath(path)).name if path.is_dir() else path.stem  # noqa: PTH100 (a link keeps its name)
    return Source(clean_name(name[:MAX_NAME]), path, Recipe(), private)


def _add(sources: dict[str, Source], source: Source) -> None:
    earlier = sources.setdefault(source.name, source)
    if len(sources) > MAX_BOTS:
        raise BadInput(f"that makes more bots than the limit of {MAX_BOTS:,}")
    if earlier is source:
        return
    # A pattern may well match a bot that is also listed by itself.
    if earlier.path.resolve() != source.path.resolve() or (earlier.required and source.required):
        raise BadInput(
            f"two bots are named {source.name}: {earlier.path} and {source.path}. "
            'Give one a name of its own: { name = "...", path = "..." }'
        )
    if source.required:
        sources[source.name] = source
