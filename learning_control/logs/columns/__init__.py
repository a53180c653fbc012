"""What the columns of a file mean: their quantities, joints, units and clocks."""
