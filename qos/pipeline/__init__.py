"""The runner that moves frames from a source through the segmenter to the sinks."""
