"""What runs a candidate on a row, and the edits that change its prompts."""
