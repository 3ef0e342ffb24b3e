"""One training step for each method, over one shared loop."""
