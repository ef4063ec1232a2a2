"""The daemon: wires the camera, the matcher, the store and the lock together."""
