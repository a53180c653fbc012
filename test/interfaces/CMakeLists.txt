cmake_minimum_required(VERSION 3.21)
project(control_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(trajectory_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/FollowJointTrajectory.action msg/JointComponentTolerance.msg msg/JointTolerance.msg
  DEPENDENCIES builtin_interfaces std_msgs trajectory_msgs)

# The wheels name the Python headers of the machine that built them, and CMake refuses a missing folder.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
set_target_properties(${imported} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")

ament_package()
