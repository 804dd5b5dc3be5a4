"""The exceptions that front ends handle."""

import ast
import re
from collections.abc import Callable


class WakelineError(Exception):
    """A fault that the user can mend. Its message names the cause and the cure.

    It names a Python argument in backticks, such as `gap_min` or `Filter.area`. The command line
    and the window put their own words there, with `reword_arguments`.
    """


class NoTracksError(WakelineError):
    """A file holds something else, or nothing. In a folder or an archive it is passed over."""


class NothingNewError(WakelineError):
    """The files that were to be added to a project are in it already."""


class AmbiguityError(WakelineError):
    """A file leaves something open. A window can ask, and read it again with the answer."""

    def __init__(self, cause: str, cure: str = "", option: str = "") -> None:
        super().__init__(f"{cause} {cure}")
        self.cause = cause
        self.option = option
        """The reading option that answers it; `columns.lat` is an entry of `columns`."""
        self.subject = ""
        """The file, member of an archive or sheet that it concerns."""

    def __reduce__(self) -> tuple[object, ...]:
        """So that a question from a worker arrives word for word."""
        return type(self), (self.cause,), {**vars(self), "args": self.args}


class ChangedFileError(WakelineError):
    """Somebody else has saved a file since it was opened, so saving would replace their work."""


class Cancelled(BaseException):
    """The user stopped a job. Not an `Exception`, so that a plugin's handlers let it pass."""


def too_new(path: object) -> WakelineError:
    return WakelineError(f"{path}: a newer Wakeline saved it. Update Wakeline.")


def about(subject: object, error: WakelineError) -> WakelineError:
    """The same error, with the file that it concerns named in front."""
    error.args = (f"{subject}: {error}",)
    if isinstance(error, AmbiguityError):
        error.subject = str(subject)
    return error


def cause_of(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]


def column_choice(field: str, column: str) -> str:
    """The argument that says which column holds a field, for a message."""
    return f"`columns={ {field: column} }`"


def reword_arguments(text: str, word: Callable[[str, object], str]) -> str:
    """Replace each argument in a message by `word(name, value)`. The value may be None."""

    def reworded(found: re.Match[str]) -> str:
        try:
            return word(found[1], ast.literal_eval(found[2] or "None"))
        except (ValueError, SyntaxError):  # the user's own text, which had backticks
            return found[0]

    return re.sub(r"`(?:Filter\.)?([a-z_]+)(?:=([^`]{1,500}))?`", reworded, text)
