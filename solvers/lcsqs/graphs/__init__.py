"""The undirected graph type, as bitset rows or adjacency lists."""
