<?xml version="1.0"?>
<package format="3">
  <name>camera_ingest</name>
  <version>0.1.0</version>
  <description>Recorded drives, live cameras and the camera node.</description>
  <maintainer email="maintainers@lanestack.invalid">The lanestack maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>gstreamer1.0-plugins-base</exec_depend>
  <exec_depend>gstreamer1.0-plugins-good</exec_depend>
  <exec_depend>lanestack_core</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
