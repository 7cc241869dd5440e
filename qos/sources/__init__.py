"""Cameras, streams, video files and stills behind one interface."""
