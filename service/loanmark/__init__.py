"""Learns from past loans which applicants will default, and explains every answer."""
