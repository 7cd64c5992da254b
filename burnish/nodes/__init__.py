"""The graph's nodes, one to a file. Each takes the state and a runtime, and gives an update."""
