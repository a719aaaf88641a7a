"""Filestore's tiers and their sizes."""

from collections.abc import Iterator

from clusterplane.blueprint.spelling import suggest
from clusterplane.checks.fields import error, warning
from clusterplane.checks.view.blueprint import View
from clusterplane.findings import Finding

SMALLEST_GB = {
    "BASIC_HDD": 1024,
    "BASIC_SSD": 2560,
    "HIGH_SCALE_SSD": 10240,
    "ZONAL": 1024,
    "ENTERPRISE": 1024,
    "REGIONAL": 100,
}
RENAMED = {"STANDARD": "BASIC_HDD", "PREMIUM": "BASIC_SSD"}


def check(view: View) -> Iterator[Finding]:
    for settings in view.of_kind("filestore"):
        tier, size = settings["filestore_tier"], settings["size_gb"]
        if tier.text in RENAMED:
            message = f"The Filestore tier {tier} is now called {RENAMED[tier.text]}."
            yield error("filestore-tier", message, f"Write {RENAMED[tier.text]}.", tier)
        elif tier.text and tier.text not in SMALLEST_GB:
            hint = suggest(tier.text.upper(), SMALLEST_GB) or f"Choose from {', '.join(SMALLEST_GB)}."
            yield error("filestore-tier", f"Filestore has no tier {tier}.", hint, tier)
        elif tier.text and size.number is not None and size.number < SMALLEST_GB[tier.text]:
            message = f"A {tier.text} instance usually starts at {SMALLEST_GB[tier.text]} GB, and this one has {size}."
            yield warning("filestore-size", message, "Raise size_gb, or choose another tier.", size, tier)
