/**/table_simulator:
  ros__parameters:
    height: 0.05
    stiffness: 2000.0

/**/placing_controller:
  ros__parameters:
    force: 2.0
