"""Turns an HTTP request into a checked call of a simulated API, and its outcome into a response."""

import collections
import fnmatch
import inspect
import json
import logging
import re
from collections.abc import Callable
from urllib.parse import unquote

from aiohttp import web

from clusterplane_sandbox.rest import calls, discovery, errors
from clusterplane_sandbox.rest.calls import Call, Handler
from clusterplane_sandbox.rest.values import Json

VERSIONED_PATH = re.compile(r"(?:compute/|storage/)?(?P<version>v\d\w*|beta)/(?P<name>.*?)(?::\w+)?")
JOURNAL_LENGTH = 20_000

log = logging.getLogger(__name__)

# Sees each call before its handler, and may refuse or rewrite it.
Guard = Callable[[Call], None]


class Gateway:
    def __init__(self) -> None:
        self.guards: list[Guard] = []
        self.journal: collections.deque[Json] = collections.deque(maxlen=JOURNAL_LENGTH)
        self.apis: set[str] = set()
        self._handlers: dict[str, Handler] = {}

    def add(self, *services: object) -> None:
        for service in services:
            self._handlers.update(calls.handlers(service))
        self.apis = {method.partition(".")[0] for method in self._handlers} - {"*"}

    async def serve(
        self, request: web.BaseRequest, api: str, path: str, body: bytes, media: bytes = b""
    ) -> web.StreamResponse:
        """Answer the request as a call of `path`, which is as on the API's own host."""
        call = _parse(request, api, path.rstrip("/"), body)
        call.media = media
        result = await self.dispatch(call)
        return result if isinstance(result, web.StreamResponse) else web.json_response(result)

    async def dispatch(self, call: Call) -> Json | web.StreamResponse:
        entry = {"method": call.method, "path": call.path, "status": 200}
        self.journal.append(entry)
        try:
            for guard in self.guards:
                guard(call)
            outcome = self._handler(call.method)(call)
            result: Json | web.StreamResponse = await outcome if inspect.isawaitable(outcome) else outcome
        except errors.ApiError as error:
            entry["status"] = error.code
            raise
        except (KeyError, ValueError) as error:
            entry["status"] = 400
            log.exception("%s could not use its request", call.method)
            problem = "Required field not specified" if isinstance(error, KeyError) else "Invalid value"
            raise errors.invalid(f"{problem}: {error}") from error
        return result

    def _handler(self, method: str) -> Handler:
        patterns = (pattern for pattern in self._handlers if fnmatch.fnmatchcase(method, pattern))
        found = method if method in self._handlers else max(patterns, key=len, default=None)
        if found is None:
            raise errors.not_simulated(method)
        return self._handlers[found]


def _parse(request: web.BaseRequest, api: str, path: str, body: bytes) -> Call:
    versioned = VERSIONED_PATH.fullmatch(path)
    if not versioned:
        raise errors.not_found(path)
    document = discovery.document(api, versioned["version"])
    method, parameters = document.route(request.method, path)
    schema = method.request_schema
    return Call(
        method=method.id,
        verb=request.method,
        version=versioned["version"],
        path=unquote(versioned["name"]),
        parameters={**request.query, **parameters},
        headers=request.headers,
        repeated={name: request.query.getall(name) for name in request.query},
        patch=document.conform(json_object(body), {"$ref": schema}, "resource") if schema else {},
    )


def json_object(body: bytes) -> Json:
    try:
        return dict(json.loads(body or b"{}") or {})
    except (ValueError, TypeError) as error:
        raise errors.ApiError(400, f"Invalid JSON payload received: {error}", "parseError") from None
