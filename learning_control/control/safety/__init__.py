"""What decides each command to a real arm. Start reading at `supervisor`.

The supervisor checks each state with the `guards`, and leaves the commands to a
`command_interface`: the `torque_interface` or the `position_interface`. On torques, a stopped arm
gets the `hold`, which is built of `support`, `damping`, `stiction` and `oscillation`, and an arm
that is moved by hand gets the law in `guiding`. `unwrapping` makes measured angles continuous.
"""
