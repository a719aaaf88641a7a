"""What the simulated APIs share: routing, request checks, errors, filters and stored resources."""
