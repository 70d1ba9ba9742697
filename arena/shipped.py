"""Files that come with arena but are not modules, such as the house bots."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel holds copies; a checkout has the originals at the same relative paths.
ROOT = PACKAGE / "_shipped" if (PACKAGE / "_shipped").is_dir() else PACKAGE.parent


# The site hands these files out, so they go by name: in a clone, somebody's own may lie beside them.
_HOUSE_BOTS = ("counter", "greedy", "random", "search")
STARTERS = (
    "_game.py",
    "starter.js",
    "starter.py",
    "starter.toml",
    *(f"c/{name}" for name in ("bot.c", "bot.toml", "wire.c", "wire.h")),
    *(f"cpp/{name}" for name in ("bot.cpp", "bot.toml")),
    *(f"java/{name}" for name in ("Bot.java", "Value.java", "Wire.java", "bot.toml")),
    *(f"rust/{name}" for name in ("bot.rs", "bot.toml", "wire.rs")),
)
PYTHON_STARTER = ROOT / "protocol" / "starters" / "starter.py"


def starter_files(folder: Path) -> list[Path]:
    """Lists the files of a compiled starter. The one for C++ shares two with the one for C."""
    shared = ["c/wire.c", "c/wire.h"] if folder.name == "cpp" else []
    own = [name for name in STARTERS if name.startswith(f"{folder.name}/")]
    return [folder.parent / name for name in own + shared]


def house_bots() -> dict[str, Path]:
    return {name: ROOT / "bots" / f"{name}_bot.py" for name in _HOUSE_BOTS}
