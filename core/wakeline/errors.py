"""The two exceptions that front ends handle."""


class WakelineError(Exception):
    """A fault that the user can mend. Its message names the cause and the cure."""


class Cancelled(BaseException):
    """The user stopped a job. Not an `Exception`, so that a plugin's handlers let it pass."""
