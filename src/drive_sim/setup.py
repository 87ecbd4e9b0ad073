from setuptools import find_packages, setup

NAME = "drive_sim"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["*.cu", "*.yaml", "*/*.cu", "*/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["drive_sim = drive_sim.node:main"]},
)
