"""Parts of the nodes that command a robot: pd_feedback, hardware_feedback and watchdog."""
