"""The open pipeline to beat, and the two open servers that carry it."""
