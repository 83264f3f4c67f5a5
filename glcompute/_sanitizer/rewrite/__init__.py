"""From a typed shader to one that checks itself."""
