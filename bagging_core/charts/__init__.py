"""From results to Plotly figures."""
