"""Manifests, importers, sampling, augmentation and targets."""
