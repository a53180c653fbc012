# UFACTORY xArm 7. For the xArm 5 or 6, leave out the last joints.
# Written from the sources of xarm_ros2 for Jazzy. Not tried on a physical arm.
#
# The driver takes no torques, and has no forward controller of its own. Add a
# position_controllers/JointGroupPositionController named forward_position_controller to its
# xarm7_controllers.yaml, which runs the controllers at 150 Hz.
# Its launch starts no joint_state_broadcaster, and /joint_states is only a slow copy. So start that
# too, with use_local_topics: true.
/**:
  ros__parameters:
    joints: [joint1, joint2, joint3, joint4, joint5, joint6, joint7]
    state_topic: /joint_state_broadcaster/joint_states
    command_topic: /forward_position_controller/commands
    command_interface: position
