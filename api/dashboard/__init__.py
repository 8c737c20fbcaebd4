"""The pages: rendered here, from the same application code as the API."""
