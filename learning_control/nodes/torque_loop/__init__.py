"""What the nodes of the torque loop share: their robot, prediction, tracking and commanding."""
