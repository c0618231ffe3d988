"""A store's SQLite file, which is the one source of truth: its schema and every query on it."""
