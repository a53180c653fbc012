"""Watching and steering a running demo from another process: the ROS side of the page."""
