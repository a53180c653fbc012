/**/primitive_player:
  ros__parameters:
    obstacle_radius: 0.1

/**/feedforward:
  ros__parameters:
    model: gpr

/**/pd_feedback:
  ros__parameters:
    kp: 100.0
    kd: 20.0
