"""Import data, train, export, evaluate and report on livegate's models."""
