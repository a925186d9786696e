"""Labels and predictions in, figures out. What is undefined is None."""
