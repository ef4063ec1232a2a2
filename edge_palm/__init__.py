"""A door unit that knows people by their hand."""
