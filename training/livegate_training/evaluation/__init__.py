"""Measuring a bundle on a data set, through the same path that the service takes."""
