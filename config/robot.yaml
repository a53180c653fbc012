/**:
  ros__parameters:
    urdf: package://learning_control/data/small_arm.urdf

/**/robot_simulator:
  ros__parameters:
    friction: 1.0

/**/trajectory_publisher:
  ros__parameters:
    shape: excitation
    # Livelier than the defaults, which are for a real arm's first motion.
    excitation_speed: 0.7
    excitation_acceleration: 5.0
    wait_for_controller: true

/**/feedforward:
  ros__parameters:
    model: nominal
    collect: 10.0  # s of motion, after which a learned model replaces nominal
