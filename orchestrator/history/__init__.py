"""From stored results to histories, changes and alerts."""
