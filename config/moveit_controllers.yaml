# For MoveIt, in place of its own moveit_controllers.yaml. See docs/guides/moveit.md.
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager

moveit_simple_controller_manager:
  # MoveIt calls the action NAME/action_ns, or NAME alone if action_ns is empty. For nodes in a
  # namespace, such as the workcell's, let NAME be that and action_ns follow_joint_trajectory.
  controller_names: [follow_joint_trajectory]
  follow_joint_trajectory:
    type: FollowJointTrajectory
    action_ns: ""
    default: true
    # Those of the hardware launch.
    joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]

trajectory_execution:
  # A goal may be rounded by 0.2 s and start 0.25 s late, and the arm must then come to rest.
  allowed_goal_duration_margin: 1.0
