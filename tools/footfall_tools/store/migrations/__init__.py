"""The history of the schema, for Alembic. To change the schema, add a file to `versions` and edit `schema.py`.

A migration never imports `schema.py`, since that describes only the newest tables. There are no downgrades.
"""
