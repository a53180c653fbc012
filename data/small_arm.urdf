<?xml version="1.0"?>
<!-- A four-joint desk arm, whose masses are uniform cylinders. It copies no real robot. -->
<robot name="small_arm">
  <material name="shell"><color rgba="0.82 0.84 0.86 1"/></material>
  <material name="blue"><color rgba="0 0.45 0.7 1"/></material>
  <material name="dark"><color rgba="0.22 0.24 0.26 1"/></material>
  <link name="world">
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.075" length="0.02"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="base" type="revolute">
    <parent link="world"/>
    <child link="turret"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" effort="30" velocity="3"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.075"/>
      <mass value="1.5"/>
      <inertia ixx="0.00375" iyy="0.00375" izz="0.00188" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.075"/>
      <geometry><cylinder radius="0.05" length="0.15"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.05" length="0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.15" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.047" length="0.11"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.15" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.036" length="0.122"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.15"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.6" upper="1.4" effort="50" velocity="3"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.175"/>
      <mass value="1.8"/>
      <inertia ixx="0.0188" iyy="0.0188" izz="0.00081" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.175"/>
      <geometry><cylinder radius="0.03" length="0.35"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.175"/>
      <geometry><cylinder radius="0.03" length="0.35"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.35" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.039" length="0.09"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.35" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.029" length="0.102"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.2" upper="2.2" effort="25" velocity="3"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.15"/>
      <mass value="1.1"/>
      <inertia ixx="0.00842" iyy="0.00842" izz="0.000344" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.025" length="0.3"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.025" length="0.3"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.3" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.03" length="0.07"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.3" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.022" length="0.08"/></geometry>
      <material name="blue"/>
    </visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0 0 0.3"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="8" velocity="3"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.06"/>
      <mass value="0.4"/>
      <inertia ixx="0.00052" iyy="0.00052" izz="8e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.02" length="0.12"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.02" length="0.06"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><box size="0.03 0.066 0.02"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0.022 0.1"/>
      <geometry><box size="0.016 0.008 0.045"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 -0.022 0.1"/>
      <geometry><box size="0.016 0.008 0.045"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.12"/>
  </joint>
  <link name="tool"/>
</robot>
