"""Alembic migrations. They import no application code, which moves on without them."""
