"""What is published about a version: its description, its charts and its validation report."""
