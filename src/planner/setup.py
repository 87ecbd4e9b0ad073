from setuptools import find_packages, setup

NAME = "planner"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={f"{NAME}.learned": ["models/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["planner = planner.node:main", "follower = planner.control.node:main"]},
)
