"""Writing a file so that it is either whole or untouched."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wakeline.errors import WakelineError


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder inside `folder`, so that moving a file out of it is atomic."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".wakeline-", dir=folder) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise WakelineError(
            f"{folder}: cannot write there ({error.strerror or error}). Choose another folder."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block ends without an error."""
    with staging(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)
