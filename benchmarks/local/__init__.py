"""Compares local testing with Setpoint to moto with hand-written set-up, on the quickstart."""
