"""Task files, data readers and splits."""
