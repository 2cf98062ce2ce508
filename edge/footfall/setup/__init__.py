"""The installer's page: `footfall setup`."""
