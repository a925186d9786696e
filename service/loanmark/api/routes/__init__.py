"""The routes, one module for each group.

A route's function name and docstring are published in the OpenAPI document, as its operation ID
and its description.
"""
