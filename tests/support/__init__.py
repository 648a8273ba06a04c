"""Helpers for tests that run the built programs. They use only the standard library."""
