"""One folder for each page: its study, its figures and its view."""
