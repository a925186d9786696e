"""Evaluation: labels and predictions in, figures out. A figure that is undefined is None."""
