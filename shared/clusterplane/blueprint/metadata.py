"""What a module's metadata.yaml asks of the compiler."""

from clusterplane.blueprint.model import Blueprint, Module
from clusterplane.blueprint.report import Report, quoted


def check_used(blueprint: Blueprint, referred_to: set[str], report: Report) -> None:
    for module in blueprint.modules.values():
        if module.interface.fact("ghpc", "has_to_be_used") is True and module.id not in referred_to:
            message = f"Nothing uses the module {quoted(module.id)}, and on its own it has no purpose."
            hint = 'Add it to the "use" of another module, or remove it.'
            report.error("unused-module", message, hint, module.position)


def check_deprecation(module: Module, report: Report) -> None:
    written = module.interface.fact("ghpc", "deprecation_date")
    if not written:
        return
    import datetime

    source = module.source
    try:
        date = datetime.datetime.strptime(str(written), "%Y-%m-%d").date()
    except ValueError:
        message = f"The module's deprecation_date, {quoted(written)}, is not a date."
        report.error("invalid-module", message, "Write it as YYYY-MM-DD in metadata.yaml.", source.position)
        return
    alternative = module.interface.fact("ghpc", "alternative_module")
    when = "will be deprecated on" if date > datetime.date.today() else "has been deprecated since"
    hint = f"Use {quoted(alternative)} instead." if alternative else "Plan to do without it."
    report.warning("deprecated-module", f"{quoted(source.text)} {when} {date}.", hint, source.position)
