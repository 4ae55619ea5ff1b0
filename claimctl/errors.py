"""The kinds of failure that users see. A message names the cause and, if it can, the remedy."""


class ClaimctlError(Exception):
    """A failure that is reported in one line, with no traceback."""


class InputError(ClaimctlError):
    """A file, setting or request is wrong; sending it again cannot help."""


class OverloadError(ClaimctlError):
    """The server's queue is full; the same request may succeed later."""


class DeadlineError(ClaimctlError):
    """The request's deadline passed before its work was done."""


class UnavailableError(ClaimctlError):
    """No server answered, or it died while answering."""


def check_limit(what: str, value: int, limit: int) -> None:
    if value > limit:
        raise InputError(f"{what} is {value:,}, over the limit of {limit:,}")
