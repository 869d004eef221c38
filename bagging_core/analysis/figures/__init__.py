"""The verdict's charts and panels, shared by the page and the report."""
