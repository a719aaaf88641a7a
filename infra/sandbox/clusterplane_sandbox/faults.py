"""The faults that `clusterplane sandbox fault` arms. The part of the sandbox that a fault concerns asks for it."""

from collections.abc import Callable

from clusterplane_sandbox.rest.resources import Resources
from clusterplane_sandbox.rest.values import Json


class Faults:
    """A fault is its `kind`, its options, and the `times` that it will still strike (None: until cleared)."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def arm(self, fault: Json) -> None:
        self._resources.put(_key(fault), fault)

    def armed(self, kind: str = "") -> list[Json]:
        return list(self._resources.under(f"faults/{kind}").values())

    def clear(self, kind: str = "") -> None:
        for fault in self.armed(kind):
            self._resources.discard(_key(fault))

    def strike(self, kind: str, applies: Callable[[Json], bool] = bool) -> Json | None:
        """The first armed fault of this kind that applies, with one of its times used up."""
        fault = next(filter(applies, self.armed(kind)), None)
        if fault and fault.get("times") == 1:
            self._resources.discard(_key(fault))
        elif fault and fault.get("times"):
            self.arm(fault | {"times": fault["times"] - 1})
        return fault

    def out_of_stock(self, zones: list[str]) -> bool:
        """Whether none of these zones has capacity."""
        exhausted = {fault.get("zone") for fault in self.armed("stock-out")}
        if None not in exhausted and not exhausted.issuperset(zones):
            return False
        return bool(self.strike("stock-out", lambda fault: fault.get("zone") in (None, *zones)))


def _key(fault: Json) -> str:
    """Arming a kind again replaces it, unless it is aimed at something else."""
    aim = "".join(fault.get(option, "") for option in ("zone", "method", "network", "name"))
    return f"faults/{fault['kind']}/{aim}"
