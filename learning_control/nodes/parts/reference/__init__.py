"""Parts of the nodes that publish the reference: trajectory_publisher and primitive_player."""
