"""Who may enter when, and what the lock does. Pure: no I/O, and the time is always passed in."""
