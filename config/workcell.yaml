# As in hardware.yaml. The rest depends on the arm, and is filled in at the launch.
/**/trajectory_publisher:
  ros__parameters:
    shape: hold
    swing: 0.3  # rad
    approach_speed: 0.3  # rad/s

/**/primitive_player:
  ros__parameters:
    repeat: false
    approach_speed: 0.3  # m/s or rad/s
