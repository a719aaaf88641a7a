"""Commands, records, policy, the state machine and the service around it."""
