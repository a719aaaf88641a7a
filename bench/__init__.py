"""The benchmark behind docs/performance.md. Each figure is a median, beside a baseline from the same run."""
