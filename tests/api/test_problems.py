"""How errors become replies."""

import asyncio
import json

import pytest

from loanmark.api.problems import handle_error
from loanmark.errors import (
    ConflictError,
    Fault,
    InputError,
    LoanmarkError,
    NotFoundError,
    TooLargeError,
    UnavailableError,
)


@pytest.mark.parametrize(
    ("error_class", "status"),
    [
        (InputError, 422),
        (NotFoundError, 404),
        (ConflictError, 409),
        (TooLargeError, 413),
        (UnavailableError, 503),
        (LoanmarkError, 503),
    ],
)
def test_a_subclass_has_the_status_of_its_base_class(error_class, status):
    class NarrowerError(error_class):
        pass

    cause = Fault("It went wrong.") if error_class is InputError else "It went wrong."
    for error in (error_class(cause), NarrowerError(cause)):
        response = asyncio.run(handle_error(None, error))
        assert response.status_code == status
        assert json.loads(response.body)["detail"] == "It went wrong."
