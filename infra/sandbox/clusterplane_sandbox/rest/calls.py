"""One call of an API method, and how a class declares the methods that it serves."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from clusterplane_sandbox.rest import filters, values
from clusterplane_sandbox.rest.values import Json


@dataclass
class Call:
    method: str  # the discovery id, such as compute.networks.insert
    verb: str
    version: str
    path: str  # without the version and any `:action`
    parameters: dict[str, str]  # the path's placeholders, then the query
    headers: Mapping[str, str]
    patch: Json  # the body with its nulls, which remove fields
    media: bytes = b""
    repeated: dict[str, list[str]] = field(default_factory=dict)  # every value of each query parameter

    @cached_property
    def body(self) -> Json:
        body: Json = values.without_nulls(self.patch)
        return body

    @property
    def api(self) -> str:
        return self.method.partition(".")[0]

    @property
    def action(self) -> str:
        return self.method.rpartition(".")[2]

    @property
    def key(self) -> str:
        return f"{self.api}/{self.path}"

    @property
    def project(self) -> str:
        return self.path.split("/")[1]

    def page(self, name: str, items: Iterable[Json]) -> Json:
        """One page of a list, by the call's filter, page size and token."""
        asked = {**self.parameters, **self.body}
        matching = list(filter(filters.parse(asked.get("filter", "")), items))
        start = int(asked.get("pageToken") or 0)
        end = start + (int(asked.get("pageSize") or asked.get("maxResults") or 0) or 500)
        page: Json = {name: matching[start:end]} if matching else {}
        return page | ({"nextPageToken": str(end)} if end < len(matching) else {})

    def page_by_scope(self, name: str, items: Iterable[Json]) -> Json:
        """One page of a Compute aggregated list, which groups its items by zone or region."""
        page = self.page("items", items)
        scopes: Json = {}
        for item in page.get("items", []):
            scope = item["selfLink"].partition("/projects/")[2].split("/")[1:-2]
            scopes.setdefault("/".join(scope), {name: []})[name].append(item)
        return page | {"items": scopes}


def bearer_token(headers: Mapping[str, str]) -> str:
    return headers.get("Authorization", "").partition(" ")[2]


# Returns JSON or a ready response, directly or through a coroutine.
Handler = Callable[[Call], Any]
Method = TypeVar("Method", bound=Callable[..., Any])


def serves(*methods: str) -> Callable[[Method], Method]:
    """Mark the handler of these discovery methods. An id may hold `*`; an exact id wins over it."""

    def mark(handler: Method) -> Method:
        vars(handler)["serves"] = methods
        return handler

    return mark


def handlers(service: object) -> Iterator[tuple[str, Handler]]:
    for _name, handler in inspect.getmembers(service, inspect.ismethod):
        for method in getattr(handler, "serves", ()):
            yield method, handler
