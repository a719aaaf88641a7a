"""The entry points that functions.json names."""

import functools
from typing import Any

import flask
import functions_framework
from cloudevents.http.event import CloudEvent

from clusterplane.control import logs, triggers
from clusterplane.control.envelope import Envelope, Reply
from clusterplane.control.plane import Plane
from clusterplane.control.settings import Settings


@functions_framework.cloud_event
def upload(event: CloudEvent) -> None:
    with triggers.acknowledging():
        triggers.upload(_plane(), event.data)


@functions_framework.http
def deployments_call(request: flask.Request) -> Any:
    return triggers.call(_plane(), _deployments, dict(request.headers), request.get_data())


@functions_framework.cloud_event
def deployments_message(event: CloudEvent) -> None:
    with triggers.acknowledging():
        triggers.message(_plane(), _deployments, event.data)


@functions_framework.http
def jobs_call(request: flask.Request) -> Any:
    return triggers.call(_plane(), _jobs, dict(request.headers), request.get_data())


@functions_framework.cloud_event
def jobs_message(event: CloudEvent) -> None:
    with triggers.acknowledging():
        triggers.message(_plane(), _jobs, event.data)


@functions_framework.cloud_event
def build_event(event: CloudEvent) -> None:
    with triggers.acknowledging():
        triggers.build_event(_plane(), event.data)


@functions_framework.http
def sweep(_request: flask.Request) -> Any:
    return triggers.sweep(_plane())


def _deployments(plane: Plane, envelope: Envelope) -> Reply:
    from clusterplane.control import deployments

    return deployments.handle(plane, envelope)


def _jobs(plane: Plane, envelope: Envelope) -> Reply:
    from clusterplane.control.jobs import service

    return service.handle(plane, envelope)


def _plane() -> Plane:
    plane = _connect()
    logs.follow_trace(plane.settings.project, flask.request.headers.get("X-Cloud-Trace-Context", ""))
    return plane


@functools.cache
def _connect() -> Plane:
    """On first use, because this file is imported before the server forks."""
    return Plane.connect(Settings.from_environment())
