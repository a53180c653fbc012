<?xml version="1.0"?>
<!-- A four-joint desk arm of uniform cylinders. It copies no real robot. -->
<robot name="small_arm">
  <material name="grey"><color rgba="0.55 0.55 0.55 1"/></material>
  <link name="world"/>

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
    <visual>
      <origin xyz="0 0 0.075"/>
      <geometry><cylinder radius="0.05" length="0.15"/></geometry>
      <material name="grey"/>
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
    <visual>
      <origin xyz="0 0 0.175"/>
      <geometry><cylinder radius="0.03" length="0.35"/></geometry>
      <material name="grey"/>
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
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.025" length="0.3"/></geometry>
      <material name="grey"/>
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
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.02" length="0.12"/></geometry>
      <material name="grey"/>
    </visual>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.12"/>
  </joint>
  <link name="tool"/>
</robot>
