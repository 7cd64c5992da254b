"""What the optimizer model is asked, and the shape of its replies."""
