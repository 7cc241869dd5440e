"""Why the warm-up decided as it did: `observe` gathers the numbers and `figure` draws them."""
