"""Direct dispatch of the POST routes, past FastAPI's router."""

from collections.abc import Iterable

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from loanmark.api.problems import EXPECTED_ERRORS, handle_error
from loanmark.api.query_names import check_query_names, query_names_of
from loanmark.api.service import SCOPE_KEY, Service


class DirectDispatchMiddleware:
    """Middleware that calls the POST routes with fixed paths, and hands all else to `app`.

    POST routes read their own bodies and queries, so FastAPI's layers would add nothing but more
    time than the model takes. Such a route must take only the request, and return a `Response`.
    Either way, the route finds the service with `service_of`.
    """

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter], service: Service) -> None:
        self.app = app
        self.service = service
        self.post_routes: dict[str, APIRoute] = {}
        for router in routers:
            for route in router.routes:
                if (
                    isinstance(route, APIRoute)
                    and route.methods == {"POST"}
                    and "{" not in route.path
                ):
                    self.post_routes[route.path] = route
        self.query_names = {path: query_names_of(route) for path, route in self.post_routes.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[SCOPE_KEY] = self.service
        route = self.post_routes.get(scope["path"]) if scope.get("method") == "POST" else None
        if route is None:
            await self.app(scope, receive, send)
            return

        scope["route"] = route  # as FastAPI's router does
        request = Request(scope, receive)
        try:
            if scope["query_string"]:
                check_query_names(scope["query_string"], self.query_names[route.path])
            response = await route.endpoint(request)
        except Exception as error:
            response = await handle_error(request, error)
            await response(scope, receive, send)
            if not isinstance(error, EXPECTED_ERRORS):
                raise  # so that it is logged
        else:
            await response(scope, receive, send)
