"""The drafting page: a loopback server, and the static files that it hands to the browser."""
