"""A video and a snapshot of each motion event: packets in, cut in memory, written on a thread."""
