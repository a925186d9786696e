"""Recorded decisions, their outcomes, and whether the model still holds."""
