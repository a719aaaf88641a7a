"""What the user should know about a job that is accepted."""

from collections.abc import Iterator

from clusterplane.hardware import machines, tpus
from clusterplane.workloads import nodes
from clusterplane.workloads.fit import Fit, own_resources
from clusterplane.workloads.request import flag

_OF_THE_COMMAND = ("command", "image", "base_image", "env", "mount", "restart_on_exit_codes", "cpu", "memory")


def cautions(fit: Fit) -> Iterator[str]:
    request, pool, queue = fit.request, fit.placement.pool, fit.admission.queue
    wanted = fit.limits | own_resources(request)
    if dropped := sorted(wanted.keys() - fit.covered(wanted).keys()):
        yield f"Queue {queue} does not cover {' or '.join(dropped)}, so the pods ask for none."
    if unlabelled := [key for key, value in request.node_constraint.items() if not nodes.carries(pool, {key: value})]:
        yield f"No pool is known to have {', '.join(unlabelled)}; the job waits until nodes do."
    if not queue and fit.shape.find("LocalQueue") is None:
        yield "The cluster's queues could not be read, so the job names none. Give --queue if it has one."
    if pool.flex_start and not pool.queued and fit.admission.terms[0].levels is not None:
        yield f"Queue {queue} is topology-aware, and admits nothing while pool {pool.name} has no nodes."
    if request.pathways_headless and (unused := [flag(name) for name in _OF_THE_COMMAND if getattr(request, name)]):
        yield f"A headless job runs no command, so it does not use {', '.join(unused)}."

    name, chips = request.compute_type.lower(), tpus.chips(fit.compute.topology)
    size = name.partition("-")[2]
    if size.isdecimal() and name not in machines.shorthands():
        if chips and str(chips) != size:
            yield f"--topology {fit.compute.topology} has {chips} chips, and overrides the {size} of {name}."
        elif not chips:
            yield f"{name} is taken as {fit.compute.machine.name}; only --num-nodes sets the job's size."
