"""Offline tools: train, score, evaluate and bench."""
