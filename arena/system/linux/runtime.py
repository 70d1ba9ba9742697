"""The files that a program needs in order to run: libraries, toolchains and its interpreter."""

import importlib.util
import os
import re
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

# Only these parts of an installation are opened, since its folder may also hold a user's own files.
_PARTS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share", "conf", "pyvenv.cfg")
# One of these beside a bin folder tells an installation from a folder that merely has programs in it.
_SIGNS = (
    "pyvenv.cfg",
    "conda-meta",
    "lib/python3*",
    "lib/pypy3*",
    "lib/node_modules",
    "lib/jvm.cfg",
    "lib/rustlib",
    "lib/gcc",
    "lib/clang",
    "lib/maven-core*",
    "pkg/tool",
)
# Go builds its library from source, and Maven starts from a jar in boot. The first of each is its sign.
_OTHER_PARTS = (("pkg/tool", "pkg", "src", "go.env", "VERSION"), ("bin/m2.conf", "boot"))
_SYSTEM_PREFIXES = ("/", "/usr", "/usr/local")
_SYSTEM_FILES = (
    "dev/random",
    "dev/urandom",
    "dev/zero",
    "etc/crypto-policies",
    "etc/java*",
    "etc/ld-musl-*",
    "etc/ld.so.*",
    "etc/localtime",
    "etc/maven/logging",
    "etc/maven/m2.conf",
    "etc/maven/toolchains.xml",
    "etc/pki/tls/openssl.cnf",
    "etc/python3*",
    "etc/ssl/openssl.cnf",
    "nix/store",
    "proc/cpuinfo",
    "sys/devices/system/cpu",
)
# pyenv's programs on PATH are scripts in its shims folder, which need these to choose a version.
_PYENV_PARTS = ("bin", "libexec", "plugins", "pyenv.d", "shims", "version", "versions")
_PACKAGES = ("arena", "arena_bot")


@lru_cache(maxsize=256)
def runtime(program: str, private: tuple[Path, ...]) -> tuple[Path, ...]:
    """Lists resolved paths that let `program` run and that lead to none of the resolved `private` ones."""
    named: set[Path] = set()
    for executable in (Path(program), *_interpreter(Path(program))):
        named.update(_installations(executable))
        real = Path(os.path.realpath(executable))
        if _is_executable(real) and not any(map(real.is_relative_to, private)):
            named.add(real)
    # The config's folder is private but holds other things too, such as a venv. The innermost private
    # paths stay shut even if a bot names an installation there: it would be another bot's.
    sealed = set(private).difference(*(path.parents for path in private))
    roots = _common_roots() | {root for root in named if not any(map(root.is_relative_to, sealed))}
    return tuple(part for root in sorted(roots) for part in without(root, private))


def without(root: Path, private: Sequence[Path]) -> Iterator[Path]:
    """Covers `root` except for the private paths in it. Landlock can only allow, so this goes round them."""
    # This runs for every process that starts, and comparing text is many times quicker than is_relative_to.
    prefix = f"{root}/".replace("//", "/")
    inside = [path for path in private if f"{path}/".startswith(prefix)]
    if not inside:
        yield root
    elif root not in inside and not root.is_symlink() and root.is_dir() and os.access(root, os.R_OK):
        for child in root.iterdir():
            yield from without(child, inside)


@cache
def import_folders() -> tuple[Path, ...]:
    """Returns the folders that Python must list to find arena's packages, such as an editable checkout."""
    return tuple({package.parent for package in _packages()})


def toolchain_variables() -> dict[str, str]:
    """Tells rustup where its toolchains are. It would look under HOME, which a bot does not keep."""
    home = _rustup_home()
    return {"RUSTUP_HOME": str(home)} if home else {}


@cache
def _rustup_home() -> Path | None:
    home = Path(os.environ.get("RUSTUP_HOME") or _home() / ".rustup").absolute()
    return home if os.access(home / "settings.toml", os.R_OK) else None


def _rustup() -> list[Path]:
    """Lists what rustup needs to run a toolchain. The rest of ~/.cargo may hold a password."""
    home = _rustup_home()
    if not home:
        return []
    programs = [Path(found) for name in ("rustc", "cargo") if (found := shutil.which(name))]
    return [*programs, home / "settings.toml", home / "toolchains"]


def _maven_settings() -> list[Path]:
    """Lists the system's settings, without which Maven does not start, unless they may hold a password."""
    path = Path("/etc/maven/settings.xml")
    if not os.access(path, os.R_OK):
        return []
    settings = re.sub(rb"(?s)<!--.*?-->", b"", path.read_bytes())
    return [] if re.search(rb"<(server|proxy|properties)\b|://[^/<]*@", settings) else [path]


@cache
def _common_roots() -> frozenset[Path]:
    paths = [Path(prefix, part) for prefix in _SYSTEM_PREFIXES for part in _PARTS]
    paths += [path for pattern in _SYSTEM_FILES for path in Path("/").glob(pattern)]
    paths += [Path(sys.executable), *_packages()]
    paths += [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    paths += map(Path, site.getsitepackages())
    for prefix in (sys.prefix, sys.base_prefix):
        paths += _parts(Path(prefix).resolve())
    # A build's own script may run any tool on PATH.
    for folder in filter(Path.is_absolute, map(Path, os.get_exec_path())):
        paths += _installation_around(folder)
    for program in filter(None, map(shutil.which, ("go", "mvn"))):
        paths += _installations(Path(program).absolute())  # On PATH, these are often links into their own.
    paths += [*_rustup(), *_maven_settings()]
    return frozenset(path.resolve() for path in paths if os.access(path, os.F_OK))


def _packages() -> list[Path]:
    specs = [importlib.util.find_spec(name) for name in _PACKAGES]
    return [Path(spec.origin).resolve().parent for spec in specs if spec and spec.origin]


def _interpreter(program: Path) -> list[Path]:
    """Finds the program that a script names in its #! line, if any."""
    line = re.match(r"#![ \t]*(/\S+)(?:[ \t]+-S)?[ \t]*(\S*)", _head(program))
    if not line:
        return []
    found = shutil.which(line[2]) if line[1].endswith("/env") and "/" not in line[2] else line[1]
    return [Path(found)] if found else []


def _installations(executable: Path) -> Iterator[Path]:
    """Yields the installation that a program lies in, the one that it links to, and a venv's base."""
    folders = [executable.parent, Path(os.path.realpath(executable)).parent]
    if base := re.search(r"^home *= *(/[^\0\n]*)", _head(executable.parent.parent / "pyvenv.cfg"), re.M):
        folders.append(Path(base[1]))
    for folder in folders:
        yield from _installation_around(folder)


def _installation_around(programs: Path) -> list[Path]:
    prefix = Path(os.path.realpath(programs)).parent
    if programs.name == "shims" and os.access(prefix / "libexec" / "pyenv", os.X_OK):
        return _unlinked([prefix / part for part in _PYENV_PARTS])
    return _parts(prefix) if programs.name == "bin" and _is_installation(prefix) else []


def _is_installation(prefix: Path) -> bool:
    return os.access(prefix, os.X_OK) and any(any(prefix.glob(sign)) for sign in _SIGNS)


def _parts(prefix: Path) -> list[Path]:
    if _is_personal(prefix):
        parts = [*prefix.glob("lib/python3*"), *prefix.glob("lib/libpython3*"), prefix / "pyvenv.cfg"]
    else:
        parts = [prefix / part for part in _PARTS]
        for sign, *others in _OTHER_PARTS:
            parts += [prefix / part for part in others if os.access(prefix / sign, os.F_OK)]
    return _unlinked(parts)


def _unlinked(parts: list[Path]) -> list[Path]:
    """Leaves out links, since a build can make one named lib and point it anywhere."""
    return [part for part in parts if os.path.realpath(part) == str(part) and os.access(part, os.F_OK)]


def _home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - Path.home() can raise


def _is_personal(prefix: Path) -> bool:
    return _home().is_relative_to(prefix) or prefix.name == ".local" or prefix.parent == Path("/home")


def _is_executable(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def _head(path: Path) -> str:
    if not (os.access(path, os.R_OK) and path.is_file()):
        return ""
    with path.open("rb") as file:
        return os.fsdecode(file.read(4096).partition(b"\0")[0])
