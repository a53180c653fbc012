"""Write the logs and the model with which .ci/features tries an installation, into this folder."""

import numpy as np

from learning_control import InverseDynamics, Log
from learning_control.logs import write_csv
from learning_control.plants import UrdfModel
from learning_control.storage import data_file

URDF = data_file("small_arm.urdf")
HOME = np.array([0.0, 0.4, 0.8, 0.0])
FREQUENCIES = np.array([1.3, 1.9, 2.3, 2.9])  # rad/s; they differ, so the joints can be told apart
AMPLITUDE = 0.5  # rad
SERVO_LAG = 0.05  # s

arm = UrdfModel(URDF)
time = np.arange(0, 10, 0.01)
phase = np.outer(time, FREQUENCIES)
position = HOME + AMPLITUDE * np.sin(phase)
velocity = AMPLITUDE * FREQUENCIES * np.cos(phase)
acceleration = -(FREQUENCIES**2) * (position - HOME)
motion = Log(position, time=time, names=arm.names)

torques = motion.replace(effort=arm.torque(position, velocity, acceleration))
write_csv(torques, "arm.csv")
InverseDynamics.fit(torques, urdf=URDF).save("arm.npz")
write_csv(motion.replace(command=position + SERVO_LAG * velocity), "servo.csv")
write_csv(motion.rows(slice(100)), "reach.csv")
