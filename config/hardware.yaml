# Gains, limits and the gravity convention have no defaults: give them as launch arguments.
/**:
  ros__parameters:
    hardware: true

/**/trajectory_publisher:
  ros__parameters:
    shape: hold
    swing: 0.3
    approach_speed: 0.3

/**/feedforward:
  ros__parameters:
    model: nominal

/**/primitive_player:
  ros__parameters:
    repeat: false
    approach_speed: 0.3
