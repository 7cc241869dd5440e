"""Telling other programs when an event starts and ends."""
