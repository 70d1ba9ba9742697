"""Reads a zip or a tar into a tree of files, in bounded time and memory. It knows nothing of bots."""

import bz2
import gzip
import lzma
import math
import posixpath
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import SEEK_END, BytesIO
from typing import Any, BinaryIO, cast

from arena.bots.tree import MAX_LISTED, File, Folder, Link, Node, Unusable, too_many_to_list
from arena.errors import BadInput
from arena.text import printable, shortened

MAX_TAR_BYTES = 200 << 20
# A browser saves a second bot.tar.gz as "bot.tar (1).gz".
_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|(tar( ?\(\d+\))?\.)?(gz|bz2|xz))\Z", re.IGNORECASE)
_ZIP_MEMBER_MARK = b"PK\x01\x02"
_ZIP_ENCRYPTED, _ZIP_UTF8 = 1, 1 << 11
_ZIP_UNIX_SYSTEMS = (3, 19)
_MAX_PATH_BYTES = 4096
_MAX_ZIP_LIST_BYTES = 300 * MAX_LISTED
_MAX_PAX_RECORDS = 10 * MAX_LISTED
_XZ_MEMORY_BYTES = 100 << 20
_CHUNK_BYTES = 1 << 20
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)


class _CappedFile:
    """A file that refuses to read more than `most_bytes` at once."""

    def __init__(self, file: BinaryIO, most_bytes: float, refusal: BadInput) -> None:
        self._file, self.most_bytes, self._refusal = file, most_bytes, refusal
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > self.most_bytes:
            raise self._refusal
        return self._file.read(size)


def is_archive(filename: str) -> bool:
    return bool(_SUFFIX.search(filename))


def without_archive_suffix(filename: str) -> str:
    return _SUFFIX.sub("", filename)


def read_archive(content: bytes, source: str) -> Folder:
    """Reads an archive, whose kind it tells from the content. `source` names it in messages.

    A file gives no more bytes than its `size`, which the caller must find acceptable before it reads.
    """
    if content.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ")):
        with reading(source, "tar"):
            content = _decompressed(content, source)
    elif content.startswith(b"PK") or content[257:262] != b"ustar":
        with reading(source, "zip"):
            if content.count(_ZIP_MEMBER_MARK) > MAX_LISTED:
                raise too_many_to_list(source)
            return _tree(_zip_members(BytesIO(content), source), source)
    with reading(source, "tar"):
        return _tree(_tar_members(content, source), source)


def open_zip(file: BinaryIO, source: str) -> Folder:
    """Reads a zip of any size, as `read_archive` does. Its files can be read while `file` is open."""
    # zipfile loads the whole list of members in one read, and cannot be asked first how long that is.
    capped = _CappedFile(file, _MAX_ZIP_LIST_BYTES, too_many_to_list(source))
    with reading(source, "zip"):
        tree = _tree(_zip_members(cast(BinaryIO, capped), source), source)
    capped.most_bytes = math.inf
    return tree


@contextmanager
def reading(source: str, kind: str) -> Iterator[None]:
    """Turns the errors of a damaged archive into BadInput."""
    try:
        yield
    except _DAMAGE as error:
        cause = shortened(printable(str(error)), 200)
        raise BadInput(f"{source} is not a {kind} that can be read: {cause}. Pack it again.") from None


def _tree(members: Iterable[tuple[str, Node]], source: str) -> Folder:
    top: dict[str, Any] = {}
    count = 0
    for written, node in members:
        parts = [part for part in written.split("/") if part not in ("", ".")]
        if written.startswith("/") or ".." in parts or re.match("[A-Za-z]:/", written):
            raise BadInput(f"{source} holds {shortened(printable(written))}, which points outside it")
        count += 1
        folder = top
        for depth, part in enumerate(parts, start=1):
            new = node if depth == len(parts) else {}
            if part not in folder:
                folder[part] = new
                count += depth < len(parts)
            elif not (isinstance(folder[part], dict) and isinstance(new, dict)):
                mixed = isinstance(folder[part], dict) or isinstance(new, dict)
                folder[part] = Unusable(f"is there {'both as a file and as a folder' if mixed else 'twice'}")
                break
            folder = folder[part]
        if count > MAX_LISTED:
            raise too_many_to_list(source)
    return top


def _link(path: str, target: str) -> Link:
    return Link(posixpath.normpath(posixpath.join(posixpath.dirname(path), target)))


def _zip_members(file: BinaryIO, source: str) -> Iterator[tuple[str, Node]]:
    size = file.seek(0, SEEK_END)
    archive = zipfile.ZipFile(file)
    if sum(member.compress_size for member in archive.infolist()) > size:
        raise ValueError("its files overlap")

    def read(member: zipfile.ZipInfo) -> bytes:
        # With a size, no more is unpacked than the member declared, whatever it really holds.
        with reading(source, "zip"), archive.open(member) as file:
            return file.read(member.file_size + 1)

    for member in archive.infolist():
        path, mode = _zip_path(member), member.external_attr >> 16
        if path.endswith("/"):
            yield path, {}
        elif member.flag_bits & _ZIP_ENCRYPTED:
            yield path, Unusable("has a password. Zip it without one.")
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            yield path, Unusable("is compressed in an unusual way. Zip it with the default, deflate.")
        elif stat.S_ISLNK(mode) and member.file_size <= _MAX_PATH_BYTES:
            yield path, _link(path, read(member).decode(errors="replace"))
        else:
            executable = bool(mode & stat.S_IXUSR)
            stream = cast(Callable[[], BinaryIO], partial(archive.open, member))
            yield path, File(member.file_size, executable, partial(read, member), stream)


def _zip_path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if member.create_system in _ZIP_UNIX_SYSTEMS and not member.flag_bits & _ZIP_UTF8:
        # macOS and Linux write UTF-8 without setting the flag for it, so zipfile took it for code page 437.
        name = member.orig_filename.encode("cp437").decode(errors="replace")
    return name.replace("\\", "/")


def _decompressed(content: bytes, source: str) -> bytes:
    if content.startswith(b"\xfd7zXZ"):
        # lzma.open would allocate as much memory as the file asks for.
        tar = lzma.LZMADecompressor(memlimit=_XZ_MEMORY_BYTES)
        chunks = _xz_chunks(tar, content)
    else:
        stream = (bz2.open if content.startswith(b"BZh") else gzip.open)(BytesIO(content))
        chunks = iter(partial(stream.read, _CHUNK_BYTES), b"")
    whole = BytesIO()
    for chunk in chunks:
        whole.write(chunk)
        if whole.tell() > MAX_TAR_BYTES:
            raise BadInput(
                f"{source} unpacks to more than the limit of {MAX_TAR_BYTES >> 20} MiB for a tar. "
                "Pack it without environments and build output, or send a zip."
            )
    return whole.getvalue()


def _xz_chunks(decompressor: lzma.LZMADecompressor, content: bytes) -> Iterator[bytes]:
    yield decompressor.decompress(content, _CHUNK_BYTES)
    while not decompressor.eof:
        if decompressor.needs_input:
            raise EOFError("it is cut short")
        yield decompressor.decompress(b"", _CHUNK_BYTES)


def _tar_members(content: bytes, source: str) -> Iterator[tuple[str, Node]]:
    """Yields a tar's members. tarfile's own loop is not used, as one long header can stall it for hours."""
    position, records_left = 0, _MAX_PAX_RECORDS
    extended: dict[bytes, bytes] = {}
    for _ in range(2 * MAX_LISTED):
        block = content[position : position + tarfile.BLOCKSIZE]
        if not any(block):
            return
        header = tarfile.TarInfo.frombuf(block, "utf-8", "replace")
        start = position + tarfile.BLOCKSIZE
        if not 0 <= header.size <= len(content) - start:
            raise EOFError("it is cut short")
        position = start + header.size + -header.size % tarfile.BLOCKSIZE
        read = memoryview(content)[start : start + header.size].tobytes
        if header.type in (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK):
            key = b"path" if header.type == tarfile.GNUTYPE_LONGNAME else b"linkpath"
            extended[key] = content[start : start + min(header.size, _MAX_PATH_BYTES)].partition(b"\0")[0]
        elif header.type == tarfile.XHDTYPE:
            for key, value in _pax_records(content, start, start + header.size):
                if (records_left := records_left - 1) < 0:
                    raise too_many_to_list(source)
                if key in (b"path", b"linkpath", b"GNU.sparse.name"):
                    extended[key] = value
        elif header.type != tarfile.XGLTYPE:
            yield from _tar_member(
                header, extended, File(header.size, bool(header.mode & stat.S_IXUSR), read)
            )
            extended = {}
    raise too_many_to_list(source)


def _pax_records(content: bytes, start: int, end: int) -> Iterator[tuple[bytes, bytes]]:
    """Yields the keys and values of a PAX header. Each record is "LENGTH KEY=VALUE" and a line end."""
    while start < end:
        digits = content[start : start + 20].partition(b" ")[0]
        if (length := int(digits)) <= len(digits):
            raise ValueError("it has a damaged header")
        record = content[start + len(digits) + 1 : start + min(length - 1, _MAX_PATH_BYTES)]
        key, _, value = record.partition(b"=")
        yield key, value
        start += length


def _tar_member(
    header: tarfile.TarInfo, extended: dict[bytes, bytes], file: File
) -> Iterator[tuple[str, Node]]:
    """Yields the member that a header describes, or nothing for a device or a pipe."""
    texts = {key: value.decode(errors="replace") for key, value in extended.items()}
    path, target = texts.get(b"path", header.name), texts.get(b"linkpath", header.linkname)
    if header.type == tarfile.GNUTYPE_SPARSE or b"GNU.sparse.name" in texts:
        yield texts.get(b"GNU.sparse.name", path), Unusable("is stored as a sparse file. Send a zip.")
    elif header.isdir():
        yield path, {}
    elif header.issym():
        yield path, _link(path, target)
    elif header.islnk():
        yield path, _link("", target)
    elif header.isreg():
        yield path, file
