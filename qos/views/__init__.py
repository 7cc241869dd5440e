"""Ways to watch a run: a window, a browser page and a progress bar."""
