# x86-64, with ROS 2 Jazzy. It uses an NVIDIA GPU whose driver knows CUDA 13, or else the CPU. See docs/jetson.md.
FROM nvidia/cuda:13.0.2-devel-ubuntu24.04
SHELL ["/bin/bash", "-c"]

ENV ROS_DISTRO=jazzy LANG=C.UTF-8
WORKDIR /opt/lanestack

ADD https://github.com/ros-infrastructure/ros-apt-source/releases/download/1.2.0/ros2-apt-source_1.2.0.noble_all.deb \
    /tmp/ros2-apt-source.deb
COPY docker/install_ros.sh docker/
RUN docker/install_ros.sh 0804d9b13db770eb87019be414cd78378835228ad5fa801fc88758596dd8f7e5

COPY pyproject.toml ./
COPY docker/install_python.sh docker/
# Both are built for the base's CUDA. colcon needs a setuptools that still runs `setup.py install` as it expects.
RUN docker/install_python.sh torch==2.14.1 'tensorrt-cu13==10.*' 'setuptools<80'

COPY . .
RUN . /opt/ros/jazzy/setup.bash && .venv/bin/python -m colcon build && rm -rf build log

# ros2 runs in the system's Python, and the launch files need the environment's packages.
ENV PYTHONPATH=/opt/lanestack/.venv/lib/python3.12/site-packages
WORKDIR /data
STOPSIGNAL SIGINT
ENTRYPOINT ["/opt/lanestack/docker/entrypoint.sh"]
