"""Face anti-spoofing: tells a live person from a print, a screen or a replayed video."""
