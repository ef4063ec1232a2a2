"""Times and memory, on one core, with a temporary store and mock pins."""
