"""From a frame to what warm-ups and models receive: on the model's grid, in its coordinates and light."""
