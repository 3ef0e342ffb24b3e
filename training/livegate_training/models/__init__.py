"""The networks: the detector, the frame model and EulerNet."""
