"""How many and which samples seed a subtractor."""
