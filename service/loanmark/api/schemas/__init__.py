"""The types of requests, queries and responses. They both validate and document the API."""
