"""Scanning many videos: each is planned, examined in pieces by child processes, and reported."""
