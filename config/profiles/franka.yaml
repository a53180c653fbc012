# Franka Research 3, outside any namespace.
# Written from the sources of franka_ros2 for Jazzy, and libfranka. Not tried on a physical arm.
#
# The driver has no forward controller of its own. Add an effort_controllers/JointGroupEffortController
# named forward_effort_controller, for the joints below, to its controllers.yaml.
/**:
  ros__parameters:
    joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
    # At 1 kHz. /joint_states is a copy at 30 Hz, which is too slow.
    state_topic: /franka/joint_states
    command_topic: /forward_effort_controller/commands
    command_interface: effort
    # It also carries the load that it was told of. Its effort is the whole torque, in N m.
    compensates_gravity: true
    # The driver cuts anything faster.
    torque_rate_limit: 1000
setup:
  ros__parameters:
    geared: true
