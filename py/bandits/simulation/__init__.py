"""Runs experiments, sweeps and traces, and summarises their results."""
