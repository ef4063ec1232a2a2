"""Checks of an installed unit, each with its remedy. None of them touches the relay."""
