"""A scratch folder with a few small modules, in which tests write blueprints and compile them."""

import textwrap

import yaml

from clusterplane.blueprint import export
from clusterplane.blueprint.compile import Options, compile_blueprint

HEADER = "blueprint_name: demo\nvars:\n  deployment_name: dev\n"

MODULES = {
    "net": {"inputs": {"labels": "map(string)", "region": "string"}, "outputs": ["network", "disks", "labels"]},
    "disk": {"inputs": {"size": "number"}, "outputs": ["disks", "network"]},
    "vm": {
        "inputs": {
            "anything": "any",
            "disks": "list(string)",
            "enabled": "bool",
            "labels": "map(string)",
            "name": "string",
            "network": "string",
            "shape": 'object({cpus = number, disks = optional(list(object({kind = optional(string, "ssd")})), [])})',
            "size": "number",
        },
        "outputs": ["address"],
    },
    "pool": {
        "inputs": {
            "cluster_autoscaling": "any",
            "enable_flex_start": "bool",
            "machine_configs": "any",
            "machine_mappings_json": "string",
            "machine_type": "string",
            "placement_policy": "any",
            "static_node_count": "number",
            "workload_policy": "any",
        },
        "outputs": ["placement_policy"],
    },
}


def write_module(folder, inputs=None, outputs=(), required=(), metadata=None, file="main.tf"):
    blocks = [
        f'variable "{name}" {{\n  type = {kind}\n{"" if name in required else "  default = null"}\n}}\n'
        for name, kind in (inputs or {}).items()
    ]
    blocks += [f'output "{name}" {{\n  value = null\n}}\n' for name in outputs]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text("\n".join(blocks))
    if metadata:
        (folder / "metadata.yaml").write_text(yaml.safe_dump(metadata))


def blueprint_text(modules="", vars="", top=""):
    """A blueprint with one group. Its vars start on line 4; with none, its modules start on line 7."""
    listed = textwrap.indent(textwrap.dedent(modules).strip("\n"), "  ")
    variables = "".join(f"  {line}\n" for line in textwrap.dedent(vars).strip("\n").splitlines())
    groups = f"deployment_groups:\n- group: primary\n  modules:\n{listed}\n" if modules else ""
    return HEADER + variables + groups + textwrap.dedent(top).lstrip("\n")


def vm(settings):
    return f"- id: vm\n  source: modules/test/vm\n  settings:\n{textwrap.indent(textwrap.dedent(settings), '    ')}"


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.library = folder / "library"
        for name, interface in MODULES.items():
            self.add_module(name, **interface)

    def add_module(self, name, **interface):
        write_module(self.library / "modules" / "test" / name, **interface)

    def write(self, content, name="blueprint.yaml"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def compile(self, content, **options):
        return compile_blueprint(self.write(content), Options(**{"module_paths": [self.library], **options}))

    def blueprint(self, content, **options):
        compiled = self.compile(content, **options)
        assert compiled.blueprint, compiled.findings
        return compiled.blueprint

    def expanded(self, content, **options):
        return yaml.load(export.dump(self.blueprint(content, **options)), yaml.CSafeLoader)

    def settings(self, content, **options):
        """The expanded settings of the last module."""
        return self.expanded(content, **options)["deployment_groups"][-1]["modules"][-1].get("settings", {})

    def error(self, content, **options):
        """The only finding, which is an error."""
        compiled = self.compile(content, **options)
        assert compiled.blueprint is None
        assert len(compiled.findings) == 1, compiled.findings
        return compiled.findings[0]
