# JetPack 6.1 or 6.2, with ROS 2 Humble. See docs/jetson.md.
# BASE is Ubuntu 22.04 with nvcc, TensorRT 10, OpenCV, and PyTorch 2.5 or later for the Orin.
ARG BASE=dustynv/l4t-ml:r36.4.0
FROM ${BASE}
SHELL ["/bin/bash", "-c"]

# The default base points pip at an index of its own, which lacks most of our dependencies.
ENV ROS_DISTRO=humble LANG=C.UTF-8 PATH=/usr/local/cuda/bin:$PATH PIP_INDEX_URL="" PIP_EXTRA_INDEX_URL=""
WORKDIR /opt/lanestack

ADD https://github.com/ros-infrastructure/ros-apt-source/releases/download/1.2.0/ros2-apt-source_1.2.0.jammy_all.deb \
    /tmp/ros2-apt-source.deb
COPY docker/install_ros.sh docker/
RUN docker/install_ros.sh 767884cf4ed03116b9d64438930a832ed854147ae435279a7924dfdf60f94433

COPY pyproject.toml ./
COPY docker/install_python.sh docker/
RUN docker/install_python.sh

COPY . .
RUN . /opt/ros/humble/setup.bash && .venv/bin/python -m colcon build && rm -rf build log

# ros2 runs in the system's Python, and the launch files need the environment's packages.
ENV PYTHONPATH=/opt/lanestack/.venv/lib/python3.10/site-packages
WORKDIR /data
STOPSIGNAL SIGINT
ENTRYPOINT ["/opt/lanestack/docker/entrypoint.sh"]
