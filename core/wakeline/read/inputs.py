"""The files behind a name that the user gave: itself, or all in a folder or an archive."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from wakeline.errors import WakelineError, about
from wakeline.plugin.registry import Registry
from wakeline.read.archives import DAMAGE, gunzipped, opened_member, opened_zip

ARCHIVES = (".zip", ".gz")

_START_BYTES = 8192
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".qmd")  # of a Shapefile


@dataclass(frozen=True)
class Input:
    """One file, or one member of a zip, with any gzip taken off."""

    path: Path
    gzipped: bool = False
    archive: zipfile.ZipFile | None = None
    member: zipfile.ZipInfo | None = None

    @property
    def place(self) -> str:
        return f"{self.path}/{self.member.filename}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return Path(self.place).stem if self.gzipped else Path(self.place).name

    @contextmanager
    def open(self, mode: str = "rb") -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            if self.archive and self.member:
                stream = stack.enter_context(opened_member(self.archive, self.member))
                shrunk = self.member.compress_size / max(self.member.file_size, 1)
            else:
                stream, shrunk = stack.enter_context(self.path.open(mode)), 1
            yield stack.enter_context(gunzipped(stream, shrunk)) if self.gzipped else stream

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_START_BYTES)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A path for the libraries that need one. What is packed goes to a scratch folder."""
        if not (self.gzipped or self.member):
            yield self.path
            return
        with TemporaryDirectory(prefix="wakeline-", ignore_cleanup_errors=True) as scratch:
            for file in (self, *self._sidecars()):
                with file.open() as stream, Path(scratch, file.name).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            yield Path(scratch, self.name)

    def _sidecars(self) -> Iterator["Input"]:
        if self.archive and self.member and self.name.lower().endswith(".shp"):
            names = {self.member.filename[:-4].lower() + suffix for suffix in _SIDECARS}
            for member in self.archive.infolist():
                if member.filename.lower() in names:
                    yield Input(self.path, False, self.archive, member)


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
    """The file itself, or those in a folder and the folders below it."""
    if not path.is_dir():
        return [path]
    return sorted(p for p in path.rglob("*") if _is_data(p.relative_to(path).parts) and p.is_file())


def inputs_of(path: Path, registry: Registry) -> Iterator[Input]:
    """A member can be read until the next is asked for."""
    if path.suffix.lower() != ".zip" or registry.claimant(path.name):
        yield Input(path, _is_gzipped(path.name, registry))
        return
    with concerning(path), opened_zip(path) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.filename[-1:] != "/" and _is_data(PurePosixPath(member.filename).parts):
                yield Input(path, _is_gzipped(member.filename, registry), archive, member)


def _is_gzipped(name: str, registry: Registry) -> bool:
    """A plugin that claims an ending such as `.radar.gz` unpacks such files itself."""
    return name.lower().endswith(".gz") and not registry.claimant(name)


def _is_data(parts: tuple[str, ...]) -> bool:
    """Not hidden, not Office's lock file or macOS's notes, and no part of another file."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in parts)
    return bool(parts) and not hidden and not parts[-1].lower().endswith(_SIDECARS)
