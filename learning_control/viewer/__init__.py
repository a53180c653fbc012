"""The live page: a client of the ROS topics."""
