"""Slow, obvious tree learners, written from the published rules. They share no code with the engine."""
