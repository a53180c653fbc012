"""From what a user asks for to the reference of each tick.

`waypoints` makes trajectories of points, and `feasibility` checks them against the robot's limits.
`goals` and `interpolation` do both for the goals of joint_trajectory_controller's interface.
`player` plays the result, and `ways` checks its way to a repeating motion for collisions.
`differential_ik` and `via_points` serve motions in task space.
"""
