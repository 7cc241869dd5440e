"""From masks to objects, and from objects to events."""
