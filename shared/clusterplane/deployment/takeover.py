"""Keeps our modules off state that Cluster Toolkit's modules wrote.

The two take the same inputs but name their resources differently, so the plan would delete a live cluster.
"""

from clusterplane.blueprint.model import Group
from clusterplane.deployment.state import State, module_of
from clusterplane.findings import Refusal

BETA = "google-beta"


def check(group: Group, state: State, versions_tf: str) -> None:
    """Their modules leave their mark by using google-beta, which ours never do."""
    embedded = {module.id for module in group.modules if module.source.kind == "embedded"}
    theirs = embedded.intersection(module_of(each.address) for each in state.resources if BETA in each.provider)
    if theirs and BETA not in versions_tf:
        raise Refusal(
            "made-by-gcluster",
            f"Cluster Toolkit's own modules made {', '.join(sorted(theirs))}, and Clusterplane's would delete that.",
            "Keep using theirs, with --module-path or toolkit_modules_url; or destroy the deployment first.",
        )
