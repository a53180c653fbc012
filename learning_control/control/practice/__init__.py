"""Iterative learning control of motions that recur.

`iterative_learning` is the method, for one motion. A `repertoire` keeps and stores the learners of
several motions, and a `session` runs their trials on a moving arm.
"""
