"""What was learned offline: the model file and the two hand networks."""
