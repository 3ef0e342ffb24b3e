"""The training commands: each reads its options, calls the library and prints."""
