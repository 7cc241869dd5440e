"""Frames in, results out: warm-up, subtractor, scene changes and regions. It draws nothing."""
