"""Learned inverse kinematics: the direct inverse and the distal teacher."""
