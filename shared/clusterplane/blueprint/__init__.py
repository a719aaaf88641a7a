"""YAML to an expanded blueprint; every value keeps its position."""
