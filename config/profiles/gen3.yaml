# Kinova Gen3 with seven joints. For the one with six, leave out joint_7.
# Written from the sources of ros2_kortex for Jazzy. Not tried on a physical arm.
#
# The driver takes no torques, and has no forward controller of its own. Add a
# position_controllers/JointGroupPositionController named forward_position_controller to its
# ros2_controllers.yaml. Its angles wrap at ±π, and the nodes unwrap them. Its effort is reversed,
# which matters only if you fit torques to its logs.
/**:
  ros__parameters:
    joints: [joint_1, joint_2, joint_3, joint_4, joint_5, joint_6, joint_7]
    state_topic: /joint_states
    command_topic: /forward_position_controller/commands
    command_interface: position
