"""The reply to a wrong method. FastAPI's own names only the first route that has the path."""

from collections.abc import Iterable

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.routing import Match

from loanmark.api.problems import problem_reply


async def handle_wrong_method(
    routers: Iterable[APIRouter], request: Request, error: Exception
) -> Response:
    """Answer 405, with every method that the path takes in `Allow`."""
    methods: set[str] = set()
    for router in routers:
        for route in router.routes:
            if isinstance(route, APIRoute) and route.matches(request.scope)[0] is not Match.NONE:
                methods.update(route.methods or ())
    if "GET" in methods:
        methods.add("HEAD")
    return problem_reply(405, "Method Not Allowed", headers={"Allow": ", ".join(sorted(methods))})
