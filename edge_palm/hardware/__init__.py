"""Cameras, lights, the relay, switches and the keypad."""
