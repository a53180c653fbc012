/**/arm_controller:
  ros__parameters:
    controller: distal
    speed: 2.5
