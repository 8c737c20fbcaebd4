"""Ray: its processes on each node, the actors, and which service drives them."""
