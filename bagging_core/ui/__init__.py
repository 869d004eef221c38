"""Shared controls, state and caching: the only package that imports Streamlit."""
