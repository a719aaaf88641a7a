"""Which module feeds which, as plain data and as a Mermaid diagram."""

from typing import TypedDict

from clusterplane.blueprint import wiring
from clusterplane.blueprint.model import Blueprint

_LABELLED_INPUTS = 2


class GraphModule(TypedDict):
    id: str
    source: str


class GraphGroup(TypedDict):
    name: str
    kind: str
    modules: list[GraphModule]


Edge = TypedDict("Edge", {"from": str, "to": str, "inputs": list[str]})


class Graph(TypedDict):
    groups: list[GraphGroup]
    edges: list[Edge]


def module_graph(blueprint: Blueprint) -> Graph:
    inputs: dict[tuple[str, str], set[str]] = {}
    for user, name, reference in wiring.module_references(blueprint):
        inputs.setdefault((reference.module, user.id), set()).add(name)
    return {
        "groups": [
            {
                "name": group.name,
                "kind": group.kind,
                "modules": [{"id": module.id, "source": module.source.text} for module in group.modules],
            }
            for group in blueprint.groups
        ],
        "edges": [{"from": start, "to": end, "inputs": sorted(names)} for (start, end), names in inputs.items()],
    }


def mermaid(graph: Graph) -> str:
    # Nodes are numbered, because an id such as `end` is a keyword of Mermaid.
    nodes: dict[str, str] = {}
    lines = ["flowchart LR"]
    for number, group in enumerate(graph["groups"]):
        lines.append(f'  subgraph g{number}["{_label(group["name"])}"]')
        for module in group["modules"]:
            nodes[module["id"]] = f"m{len(nodes)}"
            kind = module["source"].partition("?")[0].rstrip("/").rpartition("/")[2]
            lines.append(f'    {nodes[module["id"]]}["{_label(module["id"])}<br/>{_label(kind)}"]')
        lines.append("  end")
    for edge in graph["edges"]:
        shown, more = edge["inputs"][:_LABELLED_INPUTS], len(edge["inputs"]) - _LABELLED_INPUTS
        label = ", ".join(map(_label, shown)) + (f" +{more}" if more > 0 else "")
        lines.append(f'  {nodes[edge["from"]]} -->|"{label}"| {nodes[edge["to"]]}')
    return "\n".join(lines) + "\n"


def _label(text: str) -> str:
    return "".join(each if each.isalnum() or each in "_-." else f"#{ord(each)};" for each in text)
