"""Turns objects that appear in the blueprints bucket into deploy requests.

A file at the top of the bucket is an upload by itself. Loose files under a folder are taken together, once none has
arrived for the quiet period. Their events may come twice and in any order, so each only prompts a look at the folder.
"""

from datetime import datetime, timedelta

from clusterplane.cloud.storage import Object
from clusterplane.control import intake, service
from clusterplane.control.commands import DeployOptions
from clusterplane.control.envelope import Caller
from clusterplane.control.logs import log
from clusterplane.control.machine.deciding import LEASE, Decision
from clusterplane.control.machine.events import Submitted
from clusterplane.control.plane import Plane
from clusterplane.control.records import Folder, Request
from clusterplane.control.settings import DRAFTS
from clusterplane.control.stored import digest, until_stored
from clusterplane.control.uploads import files
from clusterplane.control.uploads.files import Overwritten, Upload
from clusterplane.control.uploads.layout import Incomplete, NoBlueprint


def object_arrived(plane: Plane, bucket: str, object: Object) -> None:
    top, in_folder, _ = object.name.partition("/")
    whole = files.is_archive(object.name) or object.name.lower().endswith(files.YAML_SUFFIXES)
    if bucket != plane.settings.blueprints_bucket or files.is_debris(object.name) or object.name.startswith(DRAFTS):
        log("INFO", f"Ignored gs://{bucket}/{object.name}.")
    elif in_folder:
        _loose_file_arrived(plane, f"{top}/", object)
    elif whole:
        _deploy_object(plane, object)
    else:
        log("INFO", f"Ignored gs://{bucket}/{object.name}: it is neither a YAML file nor an archive.")


def _deploy_object(plane: Plane, object: Object) -> None:
    upload = Upload.of_object(plane.settings.blueprints_bucket, object)
    request = _request(plane, f"upload-{digest(upload.url, object.generation)}", upload, object.created)
    if Request.get(plane.store, request.id):
        return
    from clusterplane.control.uploads import review

    if object[:2] in [live[:2] for live in plane.storage.list(upload.bucket, object.name, 1)]:
        event = intake.reviewed(plane, request, review.of_upload(plane, upload, DeployOptions()))
    else:
        event = Submitted(request, Overwritten(object.name))
    if isinstance(event.refusal, Overwritten):
        request.state, request.reason = "superseded", str(event.refusal)
        event = Submitted(request)
    service.submit(plane, event)


def _loose_file_arrived(plane: Plane, prefix: str, object: Object) -> None:
    quiet = plane.settings.quiet_period
    plane.clock.sleep(min(quiet, object.created + quiet - plane.clock.now()))
    settle(plane, prefix, prompted_by=object)
    if files.is_archive(object.name) and not _has_yaml(plane, prefix):
        _deploy_object(plane, object)


def _has_yaml(plane: Plane, prefix: str) -> bool:
    """Without any, the folder is only somewhere to keep archives, each of which is an upload."""
    folder = Upload.of_folder(plane.storage, plane.settings.blueprints_bucket, prefix)
    return any(each.name.lower().endswith(files.YAML_SUFFIXES) for each in folder.objects)


def settle(plane: Plane, prefix: str, prompted_by: Object | None = None) -> None:
    """Acts on the folder as it now is. The event of its newest file does that; the others leave the sweep a note."""
    if decision := until_stored(lambda: _settle(plane, prefix, prompted_by)):
        service.follow_through(plane, decision)


def _settle(plane: Plane, prefix: str, prompted_by: Object | None) -> Decision | None:
    # The record is read before the listing, so that an older listing can never be stored over a newer one.
    folder = Folder.get(plane.store, digest(prefix)) or Folder(prefix=prefix)
    upload = Upload.of_folder(plane.storage, plane.settings.blueprints_bucket, prefix)
    listing = digest([each[:2] for each in upload.objects])
    if listing == folder.listing or not any(each.name.lower().endswith(files.YAML_SUFFIXES) for each in upload.objects):
        if folder.due_at:
            _look_again(plane, folder, None)
        return None
    newest = max(upload.objects, key=lambda each: (each.created, each.name))
    quiet = plane.clock.now() - newest.created >= plane.settings.quiet_period
    if not (newest[:2] == prompted_by[:2] if prompted_by else quiet):
        if not (prompted_by and folder.due_at):
            _look_again(plane, folder, LEASE if prompted_by else plane.settings.quiet_period)
        return None
    return _act(plane, folder, upload, listing, newest.created)


def _look_again(plane: Plane, folder: Folder, after: timedelta | None) -> None:
    folder.due_at = None if after is None else plane.clock.now() + after
    folder.save(plane.store)


def _act(plane: Plane, folder: Folder, upload: Upload, listing: str, sent_at: datetime) -> Decision | None:
    from clusterplane.control.uploads import review

    outcome = review.of_upload(plane, upload, DeployOptions())
    if isinstance(outcome.refusal, Overwritten):
        _look_again(plane, folder, plane.settings.quiet_period)
        return None
    used = [each[:2] for each in upload.objects if _is_among(each.name.removeprefix(upload.prefix), outcome.used)]
    verdict = digest(used, outcome.refusal and str(outcome.refusal))
    unrelated = isinstance(outcome.refusal, NoBlueprint) and not outcome.refusal.expected
    if unrelated or verdict == folder.verdict:
        folder.listing = listing
        _look_again(plane, folder, None)
        return None

    request = _continued(
        plane, folder, _request(plane, f"upload-{digest(folder.key, folder.request)}", upload, sent_at)
    )
    event = intake.reviewed(plane, request, outcome)
    if isinstance(event.refusal, Incomplete):
        request.state, request.reason = "waiting_for_files", str(event.refusal)
        event = Submitted(request)
    folder.listing, folder.verdict, folder.request, folder.due_at = listing, verdict, request.id, None
    return service.store_decision(plane, request.deployment, event, folder.write())


def _is_among(name: str, used: list[str]) -> bool:
    return any(path in (name, ".") or name.startswith(f"{path}/") for path in used)


def _continued(plane: Plane, folder: Folder, request: Request) -> Request:
    """A request that was waiting for files keeps its id and its timeline when they come."""
    last = Request.get(plane.store, folder.request) if folder.request else None
    if last and last.state == "waiting_for_files":
        request.id, request.timeline = last.id, last.timeline
        request.at(last.version)
    return request


def _request(plane: Plane, id: str, upload: Upload, sent_at: datetime) -> Request:
    now = plane.clock.now()
    return Request(
        id=id,
        action="deploy",
        source=upload.url,
        requested_by=Caller(via="upload"),
        sent_at=sent_at,
        created_at=now,
        updated_at=now,
    )
