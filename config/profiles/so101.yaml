# SO-101, without its gripper.
# Written from the sources of ros2_so_arm100 and feetech_ros2_driver. Not tried on a physical arm.
#
# The driver takes only positions, reports no effort, and runs at 50 Hz. Start its
# forward_position_controller in place of joint_trajectory_controller.
/**:
  ros__parameters:
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_flex_joint, wrist_flex_joint, wrist_roll_joint]
    state_topic: /joint_states
    command_topic: /forward_position_controller/commands
    command_interface: position
    # The driver tells the servos to move at 2,400 steps a second at most, of 4,096 in a turn.
    velocity_limit: 3.68
