"""What a run tells its user: the HTML report, and the wording that the terminal shares with it."""
