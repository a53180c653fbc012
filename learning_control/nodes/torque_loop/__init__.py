"""The parts that the torque loop's nodes own: their robot, model, targets and link to an arm."""
