"""The graph's nodes, one to a file. Each is a function from the state and a runtime to an update."""
