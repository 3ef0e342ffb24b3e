"""Detection, tracking, crop geometry and capture quality, in NumPy and OpenCV."""
