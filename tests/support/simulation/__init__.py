"""The real control plane in one process, with a controlled clock and stand-ins for the cloud and the builder."""
