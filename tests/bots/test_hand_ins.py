"""Hand-ins as people pack them: each is the same bot as its folder, or is told what to send."""

import gzip
import io
import re
import shutil
import tarfile
import zipfile
from random import Random

import pytest

from arena.bots import archives
from arena.bots.snapshot import Recipe, take_snapshot
from arena.bots.upload import upload_snapshot
from arena.errors import BadInput
from tests.bots.test_snapshot import names, zipped


def tarred(folder, mode="w:gz", **options):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode, **options) as archive:
        archive.add(folder, folder.name)
    return content.getvalue()


def made(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def each(*paths):
    return dict.fromkeys(paths, "pass")


CRATE = ["Cargo.toml", ".cargo/config.toml", "v/a/.cargo-checksum.json", "v/a/.github/ci.yml"]


@pytest.mark.parametrize(
    ("files", "script", "kept"),
    [
        (each("my_bot.py", "README.txt", "books/"), "my_bot.py", {"README.txt", "books/"}),
        (each("team/main.py", "report.pdf"), "main.py", set()),
        (each("Main.py", "helper.py"), "Main.py", {"helper.py"}),
        (each("main.js", "helper.js"), "main.js", {"helper.js"}),
        (each("bot.js", "node_modules/main.js"), "bot.js", {"node_modules/", "node_modules/main.js"}),
        (each("bot.py", "lib/a.py", "test_bot.py"), "bot.py", {"lib/", "lib/a.py", "test_bot.py"}),
        (each("bot.py", "venv/pyvenv.cfg", "venv/main/a.py", "c/conda-meta/a"), "bot.py", set()),
        (each("main.py", "pyvenv.cfg", "bin/activate", "lib/a.py"), "main.py", set()),
        (each("bot.py") | {"bot.toml": "args = []"}, "bot.py", {"bot.toml"}),
        ({"run.sh": "#!/bin/sh\n", "README": ""}, "run.sh", {"README"}),
        ({"inner.zip": zipped(each("a/main.py", "a/b.py")), "report.pdf": ""}, "main.py", {"b.py"}),
        (
            each("main.py", ".env", ".cargo/credentials.toml", *CRATE),
            "main.py",
            {*CRATE, ".cargo/", "v/", "v/a/", "v/a/.github/"},
        ),
    ],
)
def test_a_folder_and_its_zip_and_tar_are_one_bot(tmp_path, files, script, kept):
    folder = made(tmp_path / "team", files)
    snapshot = take_snapshot("bot", folder, Recipe())
    assert snapshot.bot.command[-1] == f"./{script}" and names(snapshot) == {script, *kept}
    for filename, content in [
        ("a.zip", zipped(files)),
        ("a.tgz", tarred(folder)),
        ("a.zip", snapshot.archive),
    ]:
        assert upload_snapshot("bot", filename, content)[:2] == snapshot[:2]


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_keeps_long_names_and_links(tmp_path, mode, format):
    long = "größe" * 30
    folder = made(tmp_path / "team", each("main.py", f"data/{long}", "venv/pyvenv.cfg"))
    (folder / "soft").symlink_to(f"data/{long}")
    (folder / "again").symlink_to("data")
    (folder / "hard").hardlink_to(folder / "main.py")
    (folder / "venv/python").symlink_to("/usr/bin/python3")
    snapshot = upload_snapshot("bot", "team.tar (1).gz", tarred(folder, mode, format=format))
    assert snapshot == take_snapshot("bot", folder, Recipe())
    assert names(snapshot) >= {"soft", "hard", f"again/{long}"}


@pytest.mark.parametrize(("system", "encoding"), [(3, "utf-8"), (0, "cp437")])
def test_a_name_without_the_zips_flag_is_read_as_its_system_wrote_it(system, encoding):
    name = "größe.txt".encode(encoding)
    member = zipfile.ZipInfo("x" * len(name))
    member.create_system = system
    content = zipped({"main.py": "pass", member: ""}).replace(b"x" * len(name), name)
    assert "größe.txt" in names(upload_snapshot("bot", "a.zip", content))


def nested(depth):
    return zipped({"a.zip": nested(depth - 1)} if depth > 1 else each("main.py"))


@pytest.mark.parametrize(
    ("filename", "content", "message"),
    [
        ("bot.py.txt", b"pass", "rename it to end in .py"),
        ("bot.ipynb", b"{}", "Export it as a Python script"),
        ("bot.rar", b"Rar!\x1a\x07", "Pack the same files as a zip"),
        ("bot.zip", b"Rar!\x1a\x07", "is really a .rar file"),
        ("bot.py", b"", "bot.py is empty"),
        ("bot.c", b"int main;", "needs a bot.toml"),
        ("bot", b"#!/usr/bin/env python3\r\n", "Windows line ends (CRLF)"),
        ("a.zip", {"bot.toml": 'command = ["./run.sh"]', "run.sh": "#!/bin/sh\r\n"}, "run.sh has Windows"),
        ("a.zip", each("bot.ipynb", "report.pdf"), "It holds bot.ipynb, report.pdf. A notebook"),
        ("a.zip", each("a.py", "b.py"), "several scripts: a.py, b.py. Rename the one that plays to main.py"),
        ("a.zip", each("old/main.py", "new/bot.py"), "could be the bot: new/bot.py, old/main.py"),
        ("a.zip", each("plot.py", "team/main.py"), "could be the bot: plot.py, team/main.py"),
        ("a.zip", each("a.zip", "b.zip"), "could be the bot: a.zip, b.zip"),
        ("a.zip", each(".git/a"), "has no files"),
        ("a.zip", nested(4), "archives more than 3 deep"),
        ("a.tgz", gzip.compress(b"pass" * 200), "not a tar that can be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_run_is_told_what_was_found_and_what_to_send(filename, content, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        upload_snapshot("bot", filename, zipped(content) if isinstance(content, dict) else content)


def test_what_a_command_uses_stays_as_it_is(tmp_path):
    folder = made(tmp_path / "team", each("env/pyvenv.cfg", "env/bin/python"))
    assert "env/bin/python" in names(take_snapshot("bot", folder, Recipe(("env/bin/python",))))
    tar = shutil.make_archive(tmp_path / "team", "gztar", folder)
    recipe = Recipe(("./bot",), ("tar", "xf", "team.tar.gz"))
    assert names(take_snapshot("bot", tmp_path / tar, recipe)) == {"team.tar.gz"}


@pytest.mark.parametrize("mode", ["w:gz", "w:bz2", "w:xz"])
def test_a_tar_cannot_unpack_past_its_limit(tmp_path, monkeypatch, mode):
    monkeypatch.setattr(archives, "MAX_TAR_BYTES", 1 << 20)
    with pytest.raises(BadInput, match="more than the limit of 1 MiB"):
        upload_snapshot("bot", "a.tar", tarred(made(tmp_path / "team", {".big": bytes(2 << 20)}), mode))


def test_a_damaged_archive_is_only_ever_bad_input(tmp_path):
    files = each("main.py", "größe/a.py") | {"bot.toml": 'args = ["a"]'}
    folder, rng, refused = made(tmp_path / "team", files), Random(1), 0
    for whole in (zipped(files), tarred(folder, "w").rstrip(b"\0"), tarred(folder), tarred(folder, "w:xz")):
        for _ in range(200):
            content = bytearray(whole[: rng.choice([len(whole), rng.randrange(1, len(whole))])])
            content[rng.randrange(len(content))] = rng.randrange(256)
            try:
                upload_snapshot("bot", "a.zip", bytes(content))
            except BadInput:
                refused += 1
    assert refused > 400
