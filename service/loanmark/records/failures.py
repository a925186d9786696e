"""A database failure in words that are safe to log and to send.

A driver's own message can quote a row, or the address with its password. So it is only matched
against known phrases, and never repeated.
"""

import re

CAUSES_BY_SQLSTATE = {
    "25006": "the server is read-only, as a standby is",
    "42501": "the user lacks a privilege on the schema or its tables",
    "53100": "the server's disk is full",
    "55P03": "another session held a lock for too long",
    "57014": "the server cancelled the statement",
    "57P01": "the server was shut down, or it ended the session",
}
# A failure to connect has no code. The first pattern that matches names it, so the server's
# refusals come before the network's: with several hosts, the message has a line for each.
CAUSES_BY_PATTERN = {
    r"(password|SASL) authentication failed": "the user name or the password is wrong",
    r"no password supplied": "the server wants a password, and none was given",
    r'database ".*" does not exist|no such database': "the database does not exist",
    r'role ".*" does not exist|no such user': "the user does not exist",
    r"permission denied for database|not permitted to log in": "the user may not connect",
    r"server does not support SSL": "sslmode requires SSL, which the server does not offer",
    r"root certificate file": "the SSL root certificate cannot be read; set sslrootcert",
    r"certificate verify failed": "the server's SSL certificate is not trusted",
    r"does not match host name": "the server's SSL certificate is for another host name",
    r"pg_hba\.conf.*SSL (encryption|on)": "pg_hba.conf does not admit this host and user",
    r"pg_hba\.conf": "pg_hba.conf does not admit this host and user without SSL",
    r"SSL required": "the server requires SSL",
    r"authentication failed": "the server refused the user's credentials",
    r"too many (clients|connections)|slots are reserved|no more connections": (
        "the server has too many connections"
    ),
    r"the database system is": "the server is starting or stopping",
    r"session is read-only|hot standby mode": "no host accepts writes",
    r"unsupported startup parameter": "the pooler refuses an option in the address",
    r"the server went silent": "the server stopped answering, so the connection was dropped",
    r"resolve host|translate host name": "the host name is not known",
    r"Connection refused|No such file or directory": "nothing listens at that host and port",
    r"timeout expired|timed out|unreachable|No route to host": "the server cannot be reached",
    r"closed the connection|connection is (closed|lost)|EOF detected": "the connection was lost",
    r"SSL error|SSL negotiation": "the SSL handshake failed",
}
INVALID_OPTION = re.compile(
    r'invalid "?([a-z_]+)"? value|for connection option "([a-z_]+)"|bad value for ([a-z_]+)'
)


def safe_cause(error: Exception) -> str:
    """Name the cause of a failure, without any value from a row or from the address."""
    cause = getattr(error, "orig", None) or error
    if hasattr(cause, "sqlstate"):
        return _postgresql_cause(cause, cause.sqlstate)
    return (
        getattr(cause, "sqlite_errorname", None)
        or getattr(cause, "strerror", None)
        or type(cause).__name__
    )


def _postgresql_cause(error: Exception, sqlstate: str | None) -> str:
    error_name = type(error).__name__
    if sqlstate:
        return f"{CAUSES_BY_SQLSTATE.get(sqlstate, error_name)}, SQLSTATE {sqlstate}"
    message = str(error)
    for pattern, cause in CAUSES_BY_PATTERN.items():
        if re.search(pattern, message):
            return cause
    invalid_option = INVALID_OPTION.search(message)
    if invalid_option:
        option_name = "".join(invalid_option.groups(default=""))
        return f"the option {option_name} has an invalid value"
    return error_name
