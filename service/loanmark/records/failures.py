"""A database failure in words that are safe to log and to send."""


def safe_cause(error: Exception) -> str:
    """Name a failure. A driver's own message can quote a row, or the address with its password."""
    cause = getattr(error, "orig", None) or error
    return (
        getattr(cause, "sqlite_errorname", None)
        or getattr(cause, "strerror", None)
        or type(cause).__name__
    )
