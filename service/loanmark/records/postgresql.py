"""Connections to PostgreSQL."""

import sqlalchemy as sa

from loanmark.errors import LoanmarkError

TIMEOUT_SECONDS = 5


def postgresql_engine(address: str) -> sa.Engine:
    try:
        return sa.create_engine(
            f"postgresql+psycopg://{address}",
            connect_args={
                "connect_timeout": TIMEOUT_SECONDS,
                "tcp_user_timeout": 2 * TIMEOUT_SECONDS * 1000,  # in milliseconds
            },
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise LoanmarkError(
            "PostgreSQL needs psycopg. In loanmark's folder: pip install '.[postgres]'"
        ) from None
    except (ValueError, sa.exc.ArgumentError):
        raise LoanmarkError("LOANMARK_DATABASE_URL is not a valid PostgreSQL address.") from None
