"""The parts of the sample street. Lengths are metres: x runs along the road, y across it, z up."""
