"""Planning, the queue, dispatch and storage."""
