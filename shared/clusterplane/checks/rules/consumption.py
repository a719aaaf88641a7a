"""How a pool gets its nodes: counts and autoscaling, Spot, reservations, Flex Start and queued provisioning."""

import itertools
import re
from collections.abc import Iterator

from clusterplane.checks.fields import Field, error
from clusterplane.checks.view.blueprint import View
from clusterplane.checks.view.pools import Pool
from clusterplane.findings import Finding

RUN_SECONDS = range(600, 604800 + 1)
AFFINITIES = ("NO_RESERVATION", "ANY_RESERVATION", "SPECIFIC_RESERVATION")
MODEL_NAMES = {
    "on-demand": "on demand",
    "spot": "as Spot VMs",
    "reservation": "from a specific reservation",
    "flex-start": "through Flex Start",
    "queued": "through queued provisioning",
}
_RESERVATION = r"(projects/[^/]+/reservations/)?[-a-z0-9]+(/reservationBlocks/[^/]+(/reservationSubBlocks/[^/]+)?)?"


def check(view: View) -> Iterator[Finding]:
    for pool in view.pools:
        yield from _counts(pool)
        yield from _surge(pool.settings["upgrade_settings"])
        yield from _reservation(pool)
        yield from _offered(pool)
        if pool.settings["enable_flex_start"].is_true:
            yield from _flex_start(pool)
        if pool.settings["enable_queued_provisioning"].is_true:
            yield from _queued(pool)


def _counts(pool: Pool) -> Iterator[Finding]:
    static, initial = pool.settings["static_node_count"], pool.settings["initial_node_count"]
    per_zone, total = pool.chosen_limits
    for count in (static, initial, *per_zone, *total):
        if count.number is not None and count.number < 0:
            yield error("node-counts", f"{count.name} cannot be {count}.", "Use 0 or more.", count)
    others = [*per_zone, *total, *([initial] if initial.is_set else [])]
    if static.is_set and others and not pool.settings["enable_flex_start"].is_true:
        message = f"{pool} has a static_node_count, which excludes {others[0].name}."
        hint = (
            "Remove one of them. `static_node_count: null` overrides a var, or the count that a TPU topology implies."
        )
        yield error("node-counts", message, hint, *others, static)
    elif per_zone and total:
        message = f"{per_zone[0].name} counts per zone and {total[0].name} over all zones; a pool takes one kind."
        yield error("node-counts", message, "Remove one of them.", per_zone[0], total[0])
    elif static.is_unset:
        yield from _order(pool, initial)


def _order(pool: Pool, initial: Field) -> Iterator[Finding]:
    least, most = pool.limits
    # The initial count is per zone, and so may be below a minimum that is for all zones together.
    scale = 1 if pool.has_limits_per_zone else pool.zone_count
    start = initial.number * scale if initial.number is not None and scale else None
    steps = [(least, least.number), (initial, start), (most, most.number)]
    known = [(field, count) for field, count in steps if count is not None]
    for (lower, low), (upper, high) in itertools.pairwise(known):
        if low > high:
            message = f"{pool} gets {low} nodes from {lower.name}, which is more than the {high} of {upper.name}."
            yield error("node-counts", message, "Keep minimum <= initial <= maximum.", lower, upper)


def _surge(upgrade: Field) -> Iterator[Finding]:
    surge, unavailable = upgrade["max_surge"], upgrade["max_unavailable"]
    # Left out, the surge is 0 and one node is unavailable.
    if upgrade["strategy"].text == "SURGE" and unavailable.value == 0 and surge.value in (0, None):
        message = "With no surge node and none unavailable, no node can ever be upgraded."
        yield error("upgrade-surge", message, "Set max_surge or max_unavailable to 1 or more.", unavailable, surge)


def _flex_start(pool: Pool) -> Iterator[Finding]:
    settings = pool.settings
    flex_start, duration = settings["enable_flex_start"], settings["max_run_duration"]
    static, repair = settings["static_node_count"], settings["auto_repair"]
    if static.is_set:
        hint = "Remove it and set autoscaling_max_node_count; `static_node_count: null` overrides a var."
        yield error("flex-start", "Flex Start takes no static_node_count.", hint, static, flex_start)
    if repair.is_true:
        yield error(
            "flex-start", "Flex Start nodes cannot be repaired.", "Set `auto_repair: false`.", repair, flex_start
        )
    for message, hint, cause in _elastic_conflicts(pool):
        yield error("flex-start", f"Flex Start {message}.", hint, cause, flex_start)
    if duration.number is not None and duration.number not in RUN_SECONDS:
        message = f"Flex Start nodes cannot run for {duration} seconds."
        yield error("flex-start-duration", message, "Use 600 to 604800 (7 days).", duration)
    if pool.is_compact and pool.machine and not (pool.machine.flex_start_compact or pool.is_tpu):
        message = f"Flex Start does not work with compact placement on {pool.machine.name}."
        hint = "Remove the placement policy. The two combine only on A3 Ultra, A4, H4D and TPUs."
        yield error("flex-start-placement", message, hint, pool.placement["type"], flex_start, pool.machine_type)


def _queued(pool: Pool) -> Iterator[Finding]:
    queued, machine = pool.settings["enable_queued_provisioning"], pool.machine
    if not pool.settings["enable_flex_start"].is_true:
        for message, hint, cause in _elastic_conflicts(pool):
            yield error("queued-provisioning", f"Queued provisioning {message}.", hint, cause, queued)
        static = pool.settings["static_node_count"]
        if static.number:
            message = "Queued provisioning takes no static_node_count."
            yield error("queued-provisioning", message, "Set an autoscaling maximum instead.", static, queued)
    if machine is None:
        return
    if machine.accelerator_kind != "tpu" and pool.is_compact:
        message = "Queued provisioning takes no placement or workload policy, except on TPUs."
        yield error("queued-provisioning", message, "Remove the policy.", pool.placement["type"], queued)
    elif machine.accelerator_kind == "tpu" and pool.nodes_per_slice == 1 and "queued" in machine.consumption_models:
        message = "Queued provisioning needs a multi-host TPU slice."
        hint = "Choose a larger topology, or Flex Start without the queue."
        yield error("queued-provisioning", message, hint, queued, pool.topology)


def _elastic_conflicts(pool: Pool) -> Iterator[tuple[str, str, Field]]:
    """What Flex Start and queued provisioning both exclude, as the end of a sentence, a hint and the setting."""
    if pool.settings["spot"].is_true:
        yield "cannot be combined with Spot VMs", "Choose one of the two.", pool.settings["spot"]
    if pool.affinity.text in AFFINITIES[1:]:
        yield "takes no reservation", "Use NO_RESERVATION.", pool.affinity
    for count in (pool.limits[0], pool.settings["initial_node_count"]):
        if count.number:
            yield f"starts from 0 nodes, and {count.name} is {count}", "Set it to 0.", count


def _reservation(pool: Pool) -> Iterator[Finding]:
    affinity, spot = pool.affinity, pool.settings["spot"]
    listed = pool.settings["reservation_affinity"]["specific_reservations"]
    if affinity.text and affinity.text not in AFFINITIES:
        yield error(
            "reservation", f"{affinity} is not a way to use reservations.", f"Use {', '.join(AFFINITIES)}.", affinity
        )
    elif affinity.text == "SPECIFIC_RESERVATION":
        yield from _specific_reservation(pool, listed)
    elif affinity.text and listed.is_set:
        message = f"With {affinity.text}, specific_reservations must be empty."
        yield error("reservation", message, "Use SPECIFIC_RESERVATION, or remove the list.", affinity, listed)
    if spot.is_true and affinity.text in AFFINITIES[1:]:
        yield error("reservation", "Spot VMs cannot use a reservation.", "Choose one of the two.", spot, affinity)
    if affinity.text == "ANY_RESERVATION" and pool.machine and pool.machine.accelerator_kind == "tpu":
        yield error("reservation", "TPUs cannot use ANY_RESERVATION.", "Name a specific reservation.", affinity)
    if pool.topology_mode.text == "PROVISION_ONLY" and pool.model not in (None, "reservation"):
        message = "The topology mode PROVISION_ONLY needs a specific reservation."
        yield error("reservation", message, "Name one in reservation_affinity.", pool.topology_mode, affinity)


def _specific_reservation(pool: Pool, listed: Field) -> Iterator[Finding]:
    if listed.is_unknown:
        return
    name = listed[0]["name"]
    if len(listed.items) != 1:
        message = f"SPECIFIC_RESERVATION takes exactly one reservation, not {len(listed.items)}."
        yield error("reservation", message, "List one in specific_reservations.", listed, pool.affinity)
    elif name.is_unset:
        yield error("reservation", "The reservation's name is empty.", "Fill it in.", name, pool.affinity)
    elif name.text and not re.fullmatch(_RESERVATION, name.text):
        hint = "Write NAME, NAME/reservationBlocks/BLOCK or NAME/reservationBlocks/BLOCK/reservationSubBlocks/SUB."
        yield error("reservation", f"{name} does not name a reservation, a block or a block's sub-block.", hint, name)
    elif name.text and "/reservationBlocks/" in name.text and pool.settings["zones"].is_unset:
        yield error("reservation", "A reservation block needs explicit zones.", "Set the pool's `zones`.", name)


def _offered(pool: Pool) -> Iterator[Finding]:
    machine, model = pool.machine, pool.model
    if machine and model and model not in machine.consumption_models:
        hint = f"It comes {' or '.join(MODEL_NAMES[offered] for offered in machine.consumption_models)}."
        message = f"{machine.name} is not offered {MODEL_NAMES[model]}."
        yield error("consumption-model", message, hint, pool.model_switch, pool.machine_type)
