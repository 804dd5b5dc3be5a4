"""The exceptions that front ends handle."""


class WakelineError(Exception):
    """A fault that the user can mend. Its message names the cause and the cure."""


class NoTracksError(WakelineError):
    """A file holds something else, or nothing. In a folder or an archive it is passed over."""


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
