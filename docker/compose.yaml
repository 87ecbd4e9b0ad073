# docker compose -f docker/compose.yaml run --rm jetson rig:=rig.yaml
name: lanestack

x-stack: &stack
  runtime: nvidia
  # DDS discovery and the frame ring go through the network namespace, and Fast DDS's images through /dev/shm.
  network_mode: host
  ipc: host
  # With the /dev below, this lets in every V4L2 device, also one that is plugged in later.
  device_cgroup_rules: ["c 81:* rmw"]
  group_add: [video]
  init: true
  stop_grace_period: 70s  # for a recording to close
  environment:
    NVIDIA_VISIBLE_DEVICES: all
    NVIDIA_DRIVER_CAPABILITIES: all
    XDG_CACHE_HOME: /data/out/cache  # engines and kernels outlive the container
    ROS_HOME: /data/out/ros
    DISPLAY:
    ROS_AUTOMATIC_DISCOVERY_RANGE:
    ROS_DOMAIN_ID:
    ROS_LOCALHOST_ONLY:

x-mounts:
  - &data ${LANESTACK_DATA:-..}:/data
  - &devices /dev:/dev
  - &display /tmp/.X11-unix:/tmp/.X11-unix:ro

services:
  jetson:
    <<: *stack
    image: lanestack:jetson
    build: {context: .., dockerfile: docker/jetson.Dockerfile}
    volumes:
      - *data
      - *devices
      - *display
      # Were this socket absent, Docker would put a folder in its place, and nvargus-daemon could not start.
      - {type: bind, source: /tmp/argus_socket, target: /tmp/argus_socket, bind: {create_host_path: false}}
      # For `lanestack doctor`.
      - /etc/nv_tegra_release:/etc/nv_tegra_release:ro
      - /etc/nvpmodel.conf:/etc/nvpmodel.conf:ro
      - /var/lib/nvpmodel:/var/lib/nvpmodel:ro

  x86:
    <<: *stack
    image: lanestack:x86
    build: {context: .., dockerfile: docker/Dockerfile}
    volumes: [*data, *devices, *display]
