/**/trajectory_publisher:
  ros__parameters:
    shape: circle
    wait_for_controller: true

/**/feedforward:
  ros__parameters:
    model: gpr

/**/pd_feedback:
  ros__parameters:
    kp: 100.0
    kd: 20.0
