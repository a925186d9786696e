"""Each peer in its best ordinary set-up. These run in the peer's own environment."""
