"""Puts the online validators' questions to the cloud, all at once, and turns the answers into findings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from clusterplane.checks.cloud import Cloud, CouldNotCheck
from clusterplane.checks.fields import Field, report
from clusterplane.findings import Finding, Level

MOST_AT_ONCE = 16


class Problem(NamedTuple):
    message: str
    hint: str
    level: Level = "error"


class Question(NamedTuple):
    """`ask(cloud, *arguments)` runs in a thread, once however many settings raise it, and gives the problem or None."""

    about: Field
    ask: Callable[..., Problem | None]
    arguments: tuple[object, ...]


def answer(questions: Sequence[tuple[str, Question]], cloud: Cloud) -> list[Finding]:
    """Each question comes with its validator's name."""
    from concurrent.futures import ThreadPoolExecutor

    def ask(question: Question) -> Problem | None:
        try:
            return question.ask(cloud, *question.arguments)
        except CouldNotCheck as cause:
            return Problem(f"Could not check: {cause}.", "Terraform will find any mistake here, but later.", "warning")

    distinct = {question[1:]: question for _, question in questions}
    with ThreadPoolExecutor(MOST_AT_ONCE) as threads:
        problems = dict(zip(distinct, threads.map(ask, distinct.values()), strict=True))
    findings: dict[tuple[str, Problem], Finding] = {}
    for validator, question in questions:
        problem = problems[question[1:]]
        if problem and (validator, problem) not in findings:
            findings[validator, problem] = report(problem.level, validator, *problem[:2], [question.about])
    no_project = [each for each in findings.values() if each.rule == "test_project_exists" and each.level == "error"]
    return no_project or list(findings.values())
