"""Scoring masks against ground truth in CDnet's layout. `qos.evaluation.evaluate` is the way in."""
