"""What Google Cloud runs for us: functions, the events that reach them, and builds."""
