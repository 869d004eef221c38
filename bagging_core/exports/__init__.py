"""Tables as files and as HTML."""
