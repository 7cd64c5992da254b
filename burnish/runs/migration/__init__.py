"""The migration of run formats 1 and 2 to format 3. It reads their data as plain dicts."""
