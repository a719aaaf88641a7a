"""Any text reaches Terraform as it was written: in a setting, through a var, and from one group to the next."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterplane.deployment.state import State
from support.deployments import clusterplane, thing, write_blueprint

PIECES = [
    "${",
    "%{",
    "$${",
    "%%{",
    "$",
    "%",
    "}",
    "$(",
    ")",
    "((",
    "))",
    '"',
    "\\",
    "\n",
    "\t",
    "<<EOT",
    "#",
    " ",
    "\\u",
]
# The language itself turns CRLF into LF and drops leading empty lines; Terraform composes Unicode.
TEXT = (
    st.lists(st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8"), max_size=4), max_size=8)
    .map(lambda parts: unicodedata.normalize("NFC", "".join(parts)))
    .filter(lambda text: "\r" not in text and not text.startswith(("\n", "\\((")))
)


def escaped(text):
    """As a blueprint's author must write it."""
    if text.startswith("((") and text.endswith("))"):
        return "\\" + text
    return re.sub(r"(\\*)\$\(", r"\1\1\\$(", text)


@pytest.mark.slow
def test_any_text_reaches_terraform_unchanged(tools, tmp_path):
    texts = []
    settings(max_examples=400)(given(TEXT)(lambda text: texts.append(text)))()
    written = {"values": list(map(escaped, texts)), "keys": dict.fromkeys(texts, "")}
    groups = {
        "first": [thing("direct", value=written), thing("through_var", value="$(vars.text)")],
        "second": [thing("handed", ["result"], value=["$(direct.result)", "$(through_var.result)"])],
    }
    path = write_blueprint(tmp_path, groups, {"text": written})

    clusterplane(tmp_path, "deploy", path, "--auto-approve")
    arrived = State((tmp_path / "demo/second/terraform.tfstate").read_text()).outputs["result_handed"]
    assert arrived == [{"values": texts, "keys": dict.fromkeys(texts, "")}] * 2
