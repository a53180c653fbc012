"""What is added to feedback, because the reference is known in advance.

`sources` has the torques of each kind of model, less what the arm's `drives` add by themselves.
`online_learning` prepares the samples that update a model while it runs. `servo_corrections` is
the counterpart for an arm that takes positions.
"""
