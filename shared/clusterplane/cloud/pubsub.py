"""Pub/Sub: publishing that has finished when the call returns, as a function's CPU stops after it answers."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from clusterplane.cloud import clients, errors


class Message(NamedTuple):
    data: Mapping[str, Any]
    attributes: Mapping[str, str]


class Publisher:
    def __init__(self, project: str) -> None:
        self._project = project

    def publish(self, topic: str, messages: Sequence[Message]) -> None:
        encoded = [{"data": json.dumps(data).encode(), "attributes": attributes} for data, attributes in messages]
        request = {"topic": f"projects/{self._project}/topics/{topic}", "messages": encoded}
        with errors.translated("Pub/Sub"):
            self._client.publish(request=request, retry=None, timeout=clients.TIMEOUT_SECONDS)

    @functools.cached_property
    def _client(self) -> Any:
        # The plain client sends in the calling thread; the one in google.cloud.pubsub_v1 batches in the background.
        from google.pubsub_v1 import PublisherClient

        options: Any = {"api_endpoint": clients.endpoint("pubsub")}
        return PublisherClient(credentials=clients.credentials(), transport="rest", client_options=options)
