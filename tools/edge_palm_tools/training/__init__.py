"""From palm crops and finger masks to a model."""
