"""Alembic runs this file. The caller's transaction is already open, so Alembic neither begins nor commits one."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
