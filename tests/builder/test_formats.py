"""Every release must open what format 1 wrote. The samples are never edited; a new format gets its own."""

import json
from pathlib import Path

import pytest

from clusterplane.builder import ledger
from clusterplane.deployment import runs

SAMPLES = json.loads(Path(__file__).with_name("objects-format-1.json").read_text())
MODELS = {
    "request": runs.RunRequest,
    "claim": runs.Claim,
    "progress": runs.Progress,
    "result": runs.RunResult,
    "ledger": ledger.Contents,
}


@pytest.mark.parametrize("name", MODELS)
def test_an_object_in_format_1_opens_with_nothing_lost(name):
    opened = MODELS[name].model_validate_json(json.dumps(SAMPLES[name]))
    assert opened.model_dump(mode="json", exclude_unset=True) == SAMPLES[name]
