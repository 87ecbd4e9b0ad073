from setuptools import find_packages, setup

NAME = "data_engine"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["*.css", "*.html", "*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["miner = data_engine.mining.node:main"]},
)
