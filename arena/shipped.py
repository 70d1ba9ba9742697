"""Files that come with arena but are not modules, such as the house bots."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds copies; a checkout has the originals at the same relative paths.
ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent


def house_bots() -> dict[str, Path]:
    return {path.name.removesuffix("_bot.py"): path for path in sorted((ROOT / "bots").glob("*_bot.py"))}
