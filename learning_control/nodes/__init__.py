"""ROS nodes. Each module here is one node, and `executables` is the table of them.

The exception is `listener`, with which the commands `setup` and `record` find an arm. Every node
stands on `runtime/`, and the control nodes are built of `parts/`. `demos/` says which nodes run
together. `client/` is the ROS side of the page, and `live_tuning/` that of `tune live`.
"""
