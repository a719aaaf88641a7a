"""The `sandbox` fixture."""
