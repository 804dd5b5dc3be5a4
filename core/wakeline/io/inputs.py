"""The files behind a name that the user gave: itself, or all in a folder or an archive."""

import glob
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from wakeline.errors import WakelineError, about
from wakeline.formatting import legible
from wakeline.io.archives import CODECS, DAMAGE, decompressed, opened_member, opened_zip, tar_to_zip
from wakeline.plugin.registry import Registry
from wakeline.run_record import exported_files

_ZIPS = (".zip", ".kmz")
ARCHIVES = (*_ZIPS, ".tar", *CODECS)

_START_BYTES = 8192
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qmd")  # of a Shapefile


@dataclass(frozen=True)
class Input:
    """One file, or one member of a zip, with any compression taken off."""

    path: Path
    codec: str = ""
    """The ending that names its compression, if it has any."""
    archive: zipfile.ZipFile | None = None
    member: zipfile.ZipInfo | None = None

    @property
    def place(self) -> str:
        return f"{self.path}/{self.member.filename}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return legible(Path(self.place).stem if self.codec else Path(self.place).name)

    @contextmanager
    def open(self, mode: str = "rb") -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            if self.archive and self.member:
                stream = stack.enter_context(opened_member(self.archive, self.member))
                shrunk = self.member.compress_size / max(self.member.file_size, 1)
            else:
                stream, shrunk = stack.enter_context(self.path.open(mode)), 1
            if self.codec:
                stream = stack.enter_context(decompressed(stream, self.codec, shrunk))
            yield stream

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_START_BYTES)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A path for the libraries that need one. What is packed goes to a scratch folder."""
        if not (self.codec or self.member):
            yield self.path
            return
        with _scratch_folder() as scratch:
            for file in (self, *self._sidecars()):
                with file.open() as stream, Path(scratch, file.name).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            yield Path(scratch, self.name)

    def _sidecars(self) -> Iterator["Input"]:
        if self.archive and self.member and self.name.lower().endswith(".shp"):
            names = {self.member.filename[:-4].lower() + suffix for suffix in _SIDECARS}
            for member in self.archive.infolist():
                if member.filename.lower() in names:
                    yield Input(self.path, "", self.archive, member)


@contextmanager
def concerning(place: object) -> Iterator[None]:
    """Whatever goes wrong with a file becomes one message that names it."""
    try:
        yield
    except DAMAGE as error:
        raise WakelineError(f"{place}: it is damaged or cut short. Fetch it again.") from error
    except OSError as error:
        cure = "Check its name." if isinstance(error, FileNotFoundError) else ""
        raise WakelineError(
            f"{place}: it cannot be read ({error.strerror or error}). {cure}".strip()
        ) from error
    except WakelineError as error:
        raise about(place, error) from error.__cause__


def files_in(path: Path) -> list[Path]:
    """The file itself, or those in a folder and the folders below it, or those that a pattern
    such as `*.csv` names, which Windows' shells leave to the program."""
    if path.is_dir():
        found = [p for p in path.rglob("*") if _is_data(p.relative_to(path).parts)]
    elif path.exists() or not re.search("[*?]", str(path)):
        return [path]
    else:
        pattern = str(path).replace("[", "[[]")
        found = [f for p in glob.glob(pattern) for f in files_in(Path(p))]  # noqa: PTH207
        if not found:
            raise WakelineError("no file has such a name. Check it.")
    exported = exported_files(found)
    return sorted(file for file in found if file.is_file() and file not in exported)


def inputs_of(path: Path, registry: Registry) -> Iterator[Input]:
    """A member can be read until the next is asked for."""
    file = Input(path, _codec_of(path.name, registry))
    is_tar = file.name.lower().endswith(".tar") or file.codec == ".tgz"
    if not (is_tar or path.suffix.lower() in _ZIPS) or registry.reader_for_suffix(path.name):
        yield file
        return
    with concerning(path), ExitStack() as stack:
        zipped = path
        if is_tar:
            zipped = Path(stack.enter_context(_scratch_folder()), "members.zip")
            with file.open() as stream:
                tar_to_zip(stream, path.stat().st_size, zipped)
        archive = stack.enter_context(opened_zip(zipped))
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.filename[-1:] != "/" and _is_data(PurePosixPath(member.filename).parts):
                yield Input(path, _codec_of(member.filename, registry), archive, member)


def _scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="wakeline-", ignore_cleanup_errors=True)


def _codec_of(name: str, registry: Registry) -> str:
    """A plugin that claims an ending such as `.radar.gz` unpacks such files itself."""
    suffix = Path(name).suffix.lower()
    return suffix if suffix in CODECS and not registry.reader_for_suffix(name) else ""


def _is_data(parts: tuple[str, ...]) -> bool:
    """Not hidden, not Office's lock file or macOS's notes, and no part of another file."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in parts)
    return bool(parts) and not hidden and not parts[-1].lower().endswith(_SIDECARS)
