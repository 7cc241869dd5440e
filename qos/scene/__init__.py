"""Noticing that the whole view has changed, and undoing a change of light."""
