"""Masks, their index and the annotated view on disk, and reading masks back."""
