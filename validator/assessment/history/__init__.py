"""Findings and rates over time."""
