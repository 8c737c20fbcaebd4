"""Re-runs that confirm an alert and find its commit."""
