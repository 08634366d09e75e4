"""Maximum clique and maximum independent set."""
