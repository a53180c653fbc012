# Gains, guards and the gravity convention have no defaults. Give them as launch arguments, or in
# a params_file, which `learning-control setup` writes.
/**:
  ros__parameters:
    hardware: true

/**/trajectory_publisher:
  ros__parameters:
    shape: hold
    swing: 0.3  # rad
    approach_speed: 0.3  # rad/s

/**/feedforward:
  ros__parameters:
    model: nominal

/**/primitive_player:
  ros__parameters:
    repeat: false
    approach_speed: 0.3  # m/s or rad/s
