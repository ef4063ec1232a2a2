"""SQLite: people, samples and events, their encryption and their backup."""
