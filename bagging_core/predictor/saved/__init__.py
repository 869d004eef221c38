"""The model file. What is stored is written out here, apart from how it is held in memory.

docs/saved-models.md describes the format. Each part has a writer and a reader side by side.
"""
