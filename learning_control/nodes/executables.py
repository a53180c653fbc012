"""The table of nodes: each executable's name, and the module and class that it runs.

setup.py reads this file too, so it imports nothing.
"""

EXECUTABLES = {
    "arm_controller": "learning_control.nodes.arm_controller:ArmController",
    "feedforward": "learning_control.nodes.feedforward:Feedforward",
    "hardware_feedback": "learning_control.nodes.hardware_feedback:HardwareFeedback",
    "monitor": "learning_control.nodes.monitor:Monitor",
    "mujoco_driver": "learning_control.nodes.mujoco_driver:MujocoDriver",
    "pd_feedback": "learning_control.nodes.pd_feedback:PdFeedback",
    "pendulum_simulator": "learning_control.nodes.pendulum_simulator:PendulumSimulator",
    "placing_controller": "learning_control.nodes.placing_controller:PlacingController",
    "primitive_player": "learning_control.nodes.primitive_player:PrimitivePlayer",
    "recorder": "learning_control.nodes.recorder:Recorder",
    "robot_simulator": "learning_control.nodes.robot_simulator:RobotSimulator",
    "slip_tuner": "learning_control.nodes.slip_tuner:SlipTuner",
    "table_simulator": "learning_control.nodes.table_simulator:TableSimulator",
    "teacher": "learning_control.nodes.teacher:Teacher",
    "trajectory_publisher": "learning_control.nodes.trajectory_publisher:TrajectoryPublisher",
    "watchdog": "learning_control.nodes.watchdog:Watchdog",
}
