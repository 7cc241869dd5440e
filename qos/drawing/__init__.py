"""Drawing that needs no view: text, shapes, and a mask with its objects over a picture."""
