"""From frames to a verdict: sessions, fusion and the result types."""
