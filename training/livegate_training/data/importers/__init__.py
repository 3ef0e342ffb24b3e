"""From folders, a CSV or a published data set to a manifest."""
