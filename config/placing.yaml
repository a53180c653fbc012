/**/table_simulator:
  ros__parameters:
    height: 0.05  # m above the table on which it was taught
    stiffness: 2000.0  # N/m

/**/placing_controller:
  ros__parameters:
    force: 2.0  # N, with which the glass is to rest on the table
