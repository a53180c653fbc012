"""References, control laws, feedforward and the supervisor of a real arm, free of ROS."""
