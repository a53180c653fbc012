/**:
  ros__parameters:
    urdf: package://learning_control/data/small_arm.urdf

/**/robot_simulator:
  ros__parameters:
    friction: 1.0

/**/trajectory_publisher:
  ros__parameters:
    shape: excitation
    wait_for_controller: true

/**/feedforward:
  ros__parameters:
    model: nominal
    collect: 10.0
