"""References, feedback, blending and limits, free of ROS."""
