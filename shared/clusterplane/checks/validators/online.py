"""The validators that ask Google Cloud whether something exists. Each takes its inputs and yields its questions."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from clusterplane.checks.cloud import Cloud, CouldNotCheck
from clusterplane.checks.fields import Field
from clusterplane.checks.validators.questions import Problem, Question, answer
from clusterplane.checks.validators.quota import quota_availability
from clusterplane.checks.validators.selection import Chosen
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.settings import Settings
from clusterplane.findings import Finding

GCSFUSE_ROLE = "gke.gcsfuse.profileUser"
GKE_SERVICE_AGENT = "@container-engine-robot.iam.gserviceaccount.com"


def check(view: View, chosen: Chosen, cloud: Cloud) -> list[Finding]:
    asked = [(name, each) for name, inputs in chosen if name in QUESTIONS for each in QUESTIONS[name](view, **inputs)]
    return answer(asked, cloud)


def project_exists(view: View, project_id: Field) -> Iterator[Question]:
    yield Question(project_id, _project, (project_id.text,))


def _project(cloud: Cloud, project: str) -> Problem | None:
    problem = Problem(f'Project "{project}" does not exist.', "Give its id, which may differ from its name.")
    return None if cloud.has_project(project) else problem


def apis_enabled(view: View, project_id: Field) -> Iterator[Question]:
    declared = (module.interface.fact("spec", "requirements", "services") for module in view.blueprint.modules.values())
    services = {str(service) for listed in declared if isinstance(listed, list) for service in listed}
    if services:
        yield Question(project_id, _services, (project_id.text, *sorted(services)))


def _services(cloud: Cloud, project: str, *services: str) -> Problem | None:
    disabled = cloud.disabled_services(project, services)
    message = f'Project "{project}" has these APIs off, and the modules need them: {", ".join(disabled)}.'
    return (
        Problem(message, f"Run `gcloud services enable {' '.join(disabled)} --project {project}`.")
        if disabled
        else None
    )


def gcsfuse_role_exists(view: View, project_id: Field) -> Iterator[Question]:
    for settings in view.of_kind("gke-persistent-volume"):
        if settings["gcsfuse_storage_class_name"].text:
            yield Question(settings["gcsfuse_storage_class_name"], _gcsfuse_role, (project_id.text,))


def _gcsfuse_role(cloud: Cloud, project: str) -> Problem | None:
    members = cloud.role_members(project, GCSFUSE_ROLE)
    grant = f"grant it to GKE's service agent, service-PROJECT_NUMBER{GKE_SERVICE_AGENT}"
    if members is None:
        message = f'Cloud Storage FUSE profiles need the custom role {GCSFUSE_ROLE}, which project "{project}" lacks.'
        return Problem(message, f"Create the role, and {grant}.")
    if not any(member.endswith(GKE_SERVICE_AGENT) for member in members):
        message = f'GKE\'s service agent does not hold {GCSFUSE_ROLE} on project "{project}".'
        return Problem(message, f"Unless it holds it on each bucket, {grant}.", "warning")
    return None


def region_exists(view: View, project_id: Field, region: Field) -> Iterator[Question]:
    yield Question(region, _region, (project_id.text, region.text))


def _region(cloud: Cloud, project: str, region: str) -> Problem | None:
    problem = Problem(f'Project "{project}" has no region "{region}".', "See `gcloud compute regions list`.")
    return None if cloud.has_region(project, region) else problem


def zone_exists(view: View, project_id: Field, zone: Field) -> Iterator[Question]:
    yield Question(zone, _zone, (project_id.text, zone.text))


def _zone(cloud: Cloud, project: str, zone: str) -> Problem | None:
    problem = Problem(f'Project "{project}" has no zone "{zone}".', "See `gcloud compute zones list`.")
    return None if cloud.has_zone(project, zone) else problem


def machine_type_in_zone(
    view: View, project_id: Field, zone: Field, machine_type: Field | None = None
) -> Iterator[Question]:
    for wanted, zones in (
        [(machine_type, [zone.text])] if machine_type else _settings_by_ending(view, "machine_type", zone)
    ):
        yield Question(wanted, _offered, (project_id.text, "machine", wanted.text, *zones))


def disk_type_in_zone(view: View, project_id: Field, zone: Field, disk_type: Field | None = None) -> Iterator[Question]:
    for wanted, zones in [(disk_type, [zone.text])] if disk_type else _settings_by_ending(view, "disk_type", zone):
        yield Question(wanted, _offered, (project_id.text, "disk", wanted.text, *zones))


def _offered(cloud: Cloud, project: str, kind: str, name: str, *zones: str) -> Problem | None:
    exists = cloud.has_machine_type if kind == "machine" else cloud.has_disk_type
    # A zone that does not exist is another validator's finding.
    if any(exists(project, zone, name) for zone in zones) or not any(cloud.has_zone(project, zone) for zone in zones):
        return None
    hint = f"`gcloud compute {kind}-types list --filter name={name}` shows where it is offered."
    return Problem(f'The {kind} type "{name}" is not offered in {" or ".join(zones)}.', hint)


def _settings_by_ending(view: View, ending: str, zone: Field) -> Iterator[tuple[Field, list[str | None]]]:
    for settings in view.settings.values():
        for wanted in _ending_in(settings, ending):
            listed = [each for zones in _ending_in(settings, "zones") for each in zones.items or [zones]]
            zones = [each.text for each in listed or _ending_in(settings, "zone") or [zone]]
            if wanted.text and all(zones):
                yield wanted, zones


def _ending_in(settings: Settings, ending: str) -> list[Field]:
    return [
        settings[name] for name in settings.module.settings if name.endswith(ending) and not settings[name].is_unset
    ]


def reservation_exists(
    view: View, project_id: Field, zone: Field, reservation_name: Field | None = None
) -> Iterator[Question]:
    """A pool says more than a var does: whose reservation it is, in which zones, and for which machines."""
    named = [view.var(name) for name in view.blueprint.vars if re.search(r"(^|_)reservation(_name)?$", name)]
    by_pools = set()
    for pool in view.pools:
        name, owner = pool.reservation["name"], pool.reservation["project"].otherwise(project_id)
        if name.text and owner.text and (reservation_name is None or reservation_name.text == name.text):
            by_pools.add(name.text)
            if not pool.settings["is_reservation_active"].is_false:
                for each in filter(lambda each: each.text, pool.zones or [zone]):
                    yield Question(name, _reservation, (owner.text, each.text, name.text, pool.machine_type.text))
    for name in [reservation_name] if reservation_name else named:
        if name.text and name.text not in by_pools:
            yield Question(name, _reservation, (project_id.text, zone.text, name.text, None))


def _reservation(cloud: Cloud, project: str, zone: str, given: str, machine_type: str | None) -> Problem | None:
    name = given.partition("/reservationBlocks/")[0]
    if shared := re.fullmatch(r"projects/([^/]+)/(?:zones/[^/]+/)?reservations/([^/]+)", name):
        project, name = shared.groups()
    found = cloud.reservation(project, zone, name)
    if found is None:
        hint = "See `gcloud compute reservations list`."
        with suppress(CouldNotCheck):
            if elsewhere := cloud.reservation_zones(project, name):
                hint = f"It is in {', '.join(elsewhere)}."
        return Problem(f'Project "{project}" has no reservation "{name}" in {zone}.', hint)
    if machine_type and found.machine_type and found.machine_type != machine_type:
        return Problem(
            f'Reservation "{name}" is for {found.machine_type}, not {machine_type}.', "Change one of the two."
        )
    if machine_type and not found.must_be_named:
        return Problem(f'Reservation "{name}" cannot be asked for by name.', "Use ANY_RESERVATION, which draws on it.")
    return None


QUESTIONS: dict[str, Callable[..., Iterator[Question]]] = {
    "test_project_exists": project_exists,
    "test_apis_enabled": apis_enabled,
    "test_gcsfuse_iam_role_exists": gcsfuse_role_exists,
    "test_region_exists": region_exists,
    "test_zone_exists": zone_exists,
    "test_machine_type_in_zone": machine_type_in_zone,
    "test_disk_type_in_zone": disk_type_in_zone,
    "test_reservation_exists": reservation_exists,
    "test_quota_availability": quota_availability,
}
