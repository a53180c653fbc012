<?xml version="1.0"?>
<package format="3">
  <name>control_msgs</name>
  <version>0.0.0</version>
  <description>For tests only: one action with the name and fields that it has in Jazzy</description>
  <maintainer email="maintainers@learning-control.example">learning_control maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
