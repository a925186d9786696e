"""The HTTP service. Nothing below this package knows about HTTP."""
