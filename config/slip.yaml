/**/slip_tuner:
  ros__parameters:
    gait: walk
    acquisition: ei
    evaluations: 100
    pace: 4.0
