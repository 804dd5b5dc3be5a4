"""A library's complaint, as part of a message to the user."""


def cause_of(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]
