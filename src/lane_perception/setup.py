from glob import glob

from setuptools import find_packages, setup

NAME = "lane_perception"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    # Ubuntu 22.04's setuptools takes ** for one folder.
    package_data={NAME: ["models/*", "runtime/kernels/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("../../launch/*.launch.py")),
        (f"share/{NAME}/config", glob("../../config/*")),
    ],
    entry_points={
        "console_scripts": [
            "lane_perception = lane_perception.node:main",
            "object_detector = lane_perception.detector.node:main",
        ]
    },
)
