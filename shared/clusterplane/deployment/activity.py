"""Follows an apply through Terraform's messages."""

from clusterplane.deployment.terraform import Message

_WORDS = {"create": ("creating", "created"), "update": ("updating", "updated"), "delete": ("deleting", "deleted")}


class Activity:
    def __init__(self) -> None:
        self.done = 0
        self.total = 0
        self.active: tuple[str, ...] = ()
        self.failed: tuple[str, ...] = ()

    def take(self, message: Message) -> str | None:
        """Count the message, and return a line for a log if it deserves one. No line holds an attribute's value."""
        kind, hook = message["type"], message.get("hook", {})
        if kind == "apply_begun":
            self.done, self.active = 0, ()
            self.total = sum(2 if change.action == "replace" else 1 for change in message["changes"])
        if kind not in ("apply_start", "apply_complete", "apply_errored") or hook["action"] not in _WORDS:
            return None
        address = hook["resource"]["addr"]
        doing, finished = _WORDS[hook["action"]]
        if kind == "apply_start":
            self.active += (address,)
            return f"{address}: {doing}"
        self.active = tuple(each for each in self.active if each != address)
        if kind == "apply_errored":
            self.failed += (address,)
            return f"{address}: failed after {hook['elapsed_seconds']}s"
        self.done = min(self.done + 1, self.total)
        return f"{address}: {finished} in {hook['elapsed_seconds']}s"
