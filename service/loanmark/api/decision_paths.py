"""Paths that hold a decision's ID, which may itself have slashes."""

import re
from urllib.parse import unquote_to_bytes

from fastapi.routing import APIRoute
from starlette.routing import Match
from starlette.types import Scope

from loanmark.api.schemas.fields import ID_PATTERN
from loanmark.errors import NotFoundError

# What may follow an ID in a path.
SUBRESOURCES = ("outcome", "reviews")


class DecisionRoute(APIRoute):
    """A route that tells `/decisions/a/outcome` from `/decisions/a%2Foutcome`.

    The first is the outcome of `a`, and the second is the decision `a/outcome`. The router sees
    only the decoded path, in which the two are the same.
    """

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        match, child_scope = super().matches(scope)
        if match is Match.NONE or "id" not in self.param_convertors:
            return match, child_scope
        _, _, after_id = self.path_format.partition("{id}")
        if after_id.removeprefix("/") != _subresource_of(scope):
            return Match.NONE, {}
        return match, child_scope


def _subresource_of(scope: Scope) -> str:
    """Return the subresource that a request names, or "" if its path ends with the ID."""
    raw_path = scope.get("raw_path") or scope["path"].encode()
    _, _, after_prefix = raw_path.partition(b"/decisions/")
    _, slash, last_segment = after_prefix.rpartition(b"/")
    name = unquote_to_bytes(last_segment).decode("latin-1")
    return name if slash and name in SUBRESOURCES else ""


def no_such_decision() -> NotFoundError:
    return NotFoundError("No decision has that ID.")


def require_possible_id(decision_id: str) -> None:
    """Answer 404 for what cannot be an ID, so that it is never sent to the database."""
    if not re.fullmatch(ID_PATTERN, decision_id):
        raise no_such_decision()
