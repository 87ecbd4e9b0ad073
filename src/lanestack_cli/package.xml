<?xml version="1.0"?>
<package format="3">
  <name>lanestack_cli</name>
  <version>0.1.0</version>
  <description>The lanestack command.</description>
  <maintainer email="maintainers@lanestack.invalid">The lanestack maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>bev_fusion</exec_depend>
  <exec_depend>camera_ingest</exec_depend>
  <exec_depend>data_engine</exec_depend>
  <exec_depend>drive_sim</exec_depend>
  <exec_depend>lane_perception</exec_depend>
  <exec_depend>lanestack_core</exec_depend>
  <exec_depend>planner</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
