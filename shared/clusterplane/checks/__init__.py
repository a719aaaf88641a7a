"""Rules over an expanded blueprint."""
