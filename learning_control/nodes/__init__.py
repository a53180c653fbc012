"""ROS nodes. Each module here is one node and one executable of the same name."""
