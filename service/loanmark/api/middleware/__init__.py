"""ASGI middleware. Each reads what it needs from the request, and relies on no other."""
