# The rest depends on the arm, and is filled in at the launch.
/**/trajectory_publisher:
  ros__parameters:
    shape: hold
    swing: 0.3
    approach_speed: 0.3

/**/primitive_player:
  ros__parameters:
    repeat: false
    approach_speed: 0.3
