"""Whatever runs no bot works without the modules that only POSIX systems have."""

import shutil
import subprocess
import sys
import tomllib

from tests.support import ROOT

SCRIPT = """
import importlib, pathlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "arena.system.processes"]))
for name in sys.argv[2:]:
    package = importlib.import_module(name)
    for module in pkgutil.walk_packages(getattr(package, "__path__", []), f"{name}."):
        if module.name != "arena.registry.submitting":
            importlib.import_module(module.name)
from arena.results.export import exported
from arena.results.store import open_store
with open_store(pathlib.Path(sys.argv[1])) as store:
    print(len([exported(game) for game in store.games()]))
"""


def test_results_are_read_with_no_platform_code(tmp_path):
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    (portable,) = (each for each in contracts if each.get("forbidden_modules") == ["arena.system.processes"])
    frozen = ROOT / "tests" / "frozen" / "format-2"
    results = shutil.copy(frozen / "knockout.db", tmp_path)
    said = subprocess.check_output([sys.executable, "-c", SCRIPT, results, *portable["source_modules"]])
    assert int(said) == len((frozen / "knockout.jsonl").read_text().splitlines())
