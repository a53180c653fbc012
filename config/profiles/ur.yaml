# Universal Robots with torque control, which needs PolyScope 5.23 or 10.10.
# Written from the sources of Universal_Robots_ROS2_Driver for Jazzy. Not tried on a physical arm.
#
# The driver loads forward_effort_controller inactive; switch to it once the arm is enabled here.
# Its effort is the motors' current in A, so `fit` needs --effort-scale.
# For an older arm, give `setup` --command-topic /forward_position_controller/commands and
# --command-interface position.
/**:
  ros__parameters:
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    state_topic: /joint_states
    command_topic: /forward_effort_controller/commands
    command_interface: effort
    compensates_gravity: true
    # By default the drives cancel this much of Coulomb friction, and a tenth more of the viscous.
    compensates_friction: [0.8, 0.8, 0.7, 0.8, 0.8, 0.8]
setup:
  ros__parameters:
    geared: true
